/* How well a device is used, in words: for the verdict, the findings and the verb kernels alike. */
#ifndef MODEL_CHIP_WORDS_H
#define MODEL_CHIP_WORDS_H

#include "analyse/model/profile.h"

/* These take the view of one account. Their texts live in its pool, and are "" if there is nothing to say. */

/* Sentences on each roof and where it comes from. Reads roof. */
const char *describe_roofs(const struct profile *view);
/* A sentence that begins with MFU or with "Hardware utilisation". Reads roof and utilisation. */
const char *describe_utilisation(const struct profile *view);
/* Such as "is bound by compute: the cube is busy 91% of the time, on all 20 cores". Reads roof. */
const char *describe_bound(const struct profile *view, const struct kernel_use_table *uses, row_id row);

/* The share of the time in which a pipe was busy, or none. */
double pipe_ratio(const struct kernel_use_table *uses, row_id row, enum pipe pipe);

static inline bool moves_data(enum pipe pipe)
{
    return pipe >= PIPE_MTE1;
}

#endif
