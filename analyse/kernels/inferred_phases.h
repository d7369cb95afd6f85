/* The phases of kernels that no operator speaks for. */
#ifndef KERNELS_INFERRED_PHASES_H
#define KERNELS_INFERRED_PHASES_H

#include "analyse/model/profile.h"

/* Changes the rows of task_origin that have no operator, on the busiest device. Reads task and kernel. */
void infer_phases(struct profile *profile);

#endif
