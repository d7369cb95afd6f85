/* The last stage of every producer of the tables collective and collective_task. */
#ifndef MODEL_COLLECTIVE_LAYOUT_H
#define MODEL_COLLECTIVE_LAYOUT_H

#include "analyse/model/profile.h"

/* Far above any topology; a larger number is damage, and must not blow up the lane numbers. */
#define MOST_PLANES 4096

/* Takes both tables in their final order. Fills in the bandwidths, the lanes and the table collective_lane. */
void lay_out_collectives(struct profile *profile);

#endif
