/* How the tasks of one collective on one plane make up RDMA transfers. */
#ifndef MODEL_TRANSFERS_H
#define MODEL_TRANSFERS_H

#include "analyse/model/profile.h"

/* A run of payload tasks, and the tasks behind it that wait for its completion. */
struct transfer {
    row_id payload_end; /* behind the run */
    row_id end;         /* behind the closing task; NO_ROW if the plane ends before it */
    double bytes;
    int64_t duration;
};

/* These read the tables collective_task, collective and task. */

/* Behind the last task that shares the collective and the plane of `first`. */
row_id plane_end(const struct profile *profile, row_id first);
/* `first` is a payload task, and `end` the end of its plane. */
struct transfer transfer_at(const struct profile *profile, row_id first, row_id end);

enum direction { DIRECTION_NONE, DIRECTION_OUT, DIRECTION_IN, DIRECTION_BOTH };
/* Whether a collective of this name is a send, a receive or a batch of them. */
enum direction direction_of(const char *name);

#endif
