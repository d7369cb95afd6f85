/* What each host thread was doing at any time: in which operator, and in which of the user's Python functions. */
#ifndef RANK_HOST_ACTIVITY_H
#define RANK_HOST_ACTIVITY_H

#include "analyse/base/intervals.h"
#include "analyse/model/profile.h"

/* Places that idle causes and flame graphs name alike. */
#define PLACE_OUTSIDE_OPERATORS "host code outside operators"
#define PLACE_BACKWARD_PASS "the backward pass"

/* Whether an operator of this name is a node of the backward pass, as autograd's engine runs it. */
static inline bool is_backward_node(const char *name)
{
    return starts_with(name, "autograd::engine::evaluate_function: ");
}

struct host_activity;

struct host_moment {
    row_id op;          /* the outermost operator, or else the innermost named range; never a step; or NO_ROW */
    string_id function; /* as "name (file.py:12)", or NO_STRING */
    int64_t until;      /* when either may change */
};

#define ALL_TIME ((struct interval){INT64_MIN, INT64_MAX})

/*
 * Knows only the time within `window`. Reads the tables op, op_node, op_stack, stack_node, step and frame. The owner
 * calls host_activity_free.
 */
struct host_activity *host_activity_of(const struct profile *profile, uint32_t main_thread, struct interval window);
/* What the thread does not say is taken from the main thread. */
struct host_moment host_moment_at(struct host_activity *activity, uint32_t thread, int64_t time);
/* The innermost line of the user's own code in an operator's stack, as "file.py:12", or NO_STRING. */
string_id source_line_of(struct host_activity *activity, row_id op);
void host_activity_free(struct host_activity *activity);

/* As source_line_of, from the tables op_stack and stack_node alone. `known` remembers the answers. */
string_id users_line(const struct profile *profile, struct key_map *known, row_id op);

/* When Python collected garbage. Reads gc_pause. The owner calls intervals_free. */
struct intervals gc_pauses_of(const struct profile *profile);

#endif
