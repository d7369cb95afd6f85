/* What slows the steps of an inference server in particular. These work on one account. */
#ifndef RANK_SERVING_COSTS_H
#define RANK_SERVING_COSTS_H

#include "analyse/rank/accounting.h"

/* When a kernel that exchanges tokens among experts seems to wait for other ranks. The caller frees them. */
struct intervals waits_in_expert_kernels(const struct profile *profile);
/* Adds rows to `slowdown`. */
void find_serving_costs(struct profile *profile);

#endif
