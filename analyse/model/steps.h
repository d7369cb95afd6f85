/* Questions to the table `step`, which link/steps.c defines. */
#ifndef MODEL_STEPS_H
#define MODEL_STEPS_H

#include "analyse/base/number.h"
#include "analyse/model/profile.h"
#include "analyse/model/step_finder.h"

/* NO_INTEGER if the label is no number. */
static inline int64_t number_of_label(const struct profile *profile, string_id label)
{
    const char *text = text_of(profile, label);
    uint64_t number;
    return parse_unsigned(text, strlen(text), &number) && number <= INT64_MAX ? (int64_t)number : NO_INTEGER;
}

static inline int64_t step_number(const struct profile *profile, row_id step)
{
    return number_of_label(profile, profile->step->label[step]);
}

/* Whether --steps names it. */
static inline bool is_chosen_step(const struct profile *profile, row_id step)
{
    int64_t number = step_number(profile, step);
    return number != NO_INTEGER && ranges_hold(&profile->facts->steps, (uint64_t)number);
}

/* Whether the host marked the steps, but not by operators. */
static inline bool has_steps_without_ops(const struct profile *profile)
{
    return profile->step->count && profile->step->op[0] == NO_ROW && !profile->step->is_on_device[0];
}

/* Whether they were found by repetition. Each rank then counts from its own first, so numbers do not tie ranks. */
static inline bool has_found_steps(const struct profile *profile)
{
    return profile->step->count && profile->step->source[0] == STEP_SOURCE_REPETITION;
}

/* Finds the step that the host was in. The owner calls step_finder_free. */
static inline struct step_finder host_step_finder(const struct profile *profile)
{
    const struct step_table *steps = profile->step;
    return step_finder_for(profile->memory, steps->host_start, steps->host_end, steps->count, false);
}

/* When the framework issued a launch, which decides its step. Reads dispatch, enqueue and call. */
static inline int64_t issue_time(const struct profile *profile, row_id dispatch)
{
    row_id enqueue = profile->dispatch->enqueue[dispatch];
    return enqueue == NO_ROW ? profile->call->start[profile->dispatch->call[dispatch]]
                             : profile->enqueue->start[enqueue];
}

#endif
