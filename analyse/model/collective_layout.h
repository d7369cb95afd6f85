/* The last stage of every producer of the tables collective and collective_task. */
#ifndef MODEL_COLLECTIVE_LAYOUT_H
#define MODEL_COLLECTIVE_LAYOUT_H

#include "analyse/model/profile.h"
#include "schemas/limits.h"

/* Older releases do not give a group's size. It is at least as large as the ranks that its tasks name. */
void infer_group_sizes(struct profile *profile);
/* Takes both tables in their final order. Fills in the bandwidths, the lanes and the table collective_lane. */
void lay_out_collectives(struct profile *profile);
/* What the vendor's matrix of links sums a collective of this name under, such as allreduce. */
string_id family_of_collective(struct string_cache *cache, const char *name);

#endif
