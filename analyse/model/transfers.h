/* How the tasks of one collective on one plane make up RDMA transfers. */
#ifndef MODEL_TRANSFERS_H
#define MODEL_TRANSFERS_H

#include "analyse/model/profile.h"

/* Below this size a transfer measures latency rather than bandwidth. */
#define SMALLEST_PAYLOAD ((int64_t)(64 * KIB))

/* A run of payload tasks, and the tasks behind it that wait for its completion. */
struct transfer {
    row_id payload_end; /* behind the run */
    row_id end;         /* behind the closing task; NO_ROW if the plane ends before it */
    double bytes;
    int64_t duration;
};

/* These two read the tables collective_task and task. */

/* Behind the last task that shares the collective and the plane of `first`. */
row_id plane_end(const struct profile *profile, row_id first);
/* `first` is a payload task, `end` the end of its plane, and `direction` that of its collective. */
struct transfer transfer_at(const struct profile *profile, row_id first, row_id end, enum direction direction);

/* The one rule, by a collective's type or else its name. It is for producers; analyses read collective_direction. */
enum direction direction_of(const struct profile *profile, row_id collective);

/* Reads collective_task and collective_direction. */
static inline enum direction direction_of_part(const struct profile *profile, row_id part)
{
    return profile->collective_direction->direction[profile->collective_task->collective[part]];
}

#endif
