/* The last stage of every producer of the tables collective and collective_task. */
#ifndef MODEL_COLLECTIVE_LAYOUT_H
#define MODEL_COLLECTIVE_LAYOUT_H

#include "analyse/model/profile.h"
#include "schemas/limits.h"

/* Takes both tables in their final order. Fills in the bandwidths, the lanes and the table collective_lane. */
void lay_out_collectives(struct profile *profile);

#endif
