/* How well a device is used, in words: for the verdict, the findings and the verb kernels alike. */
#ifndef MODEL_CHIP_WORDS_H
#define MODEL_CHIP_WORDS_H

#include "analyse/model/profile.h"

/* These take the view of one account. Their texts live in its pool, and are "" if there is nothing to say. */

/* Sentences on each roof and where it comes from. Reads roof. */
const char *describe_roofs(const struct profile *view);
/* A sentence on MFU or hardware utilisation. Reads roof, utilisation and step_account. `whose` may be NULL. */
const char *describe_utilisation(const struct profile *view, const char *whose);
/* Such as "compute, on all 20 cores". */
const char *name_bound(const struct profile *view, const struct kernel_use_table *uses, row_id row);
/* Such as "is bound by compute, on all 20 cores: the cube is busy 91% of the time". Reads roof. */
const char *describe_bound(const struct profile *view, const struct kernel_use_table *uses, row_id row);
/* What to change. Reads leading_kernel, which must have a row. */
const char *advise_on_leading_kernel(const struct profile *view);
/* The function of an Ascend C kernel, without what C++ mangles into its name; any other name as it is. */
const char *plain_kernel_name(const struct profile *view, const char *name);

/* The share of the time in which a pipe was busy, or none. */
double pipe_ratio(const struct kernel_use_table *uses, row_id row, enum pipe pipe);

static inline bool moves_data(enum pipe pipe)
{
    return pipe >= PIPE_MTE1;
}

#endif
