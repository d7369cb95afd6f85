/* What the verdict says of the classes of steps, and of steps that nothing marked. */
#ifndef FINDINGS_STEP_CLASSES_H
#define FINDINGS_STEP_CLASSES_H

#include "analyse/model/findings.h"

/* What the means are of: "step", or such as "decode step". */
const char *name_step(const struct rank_means *rank);
/* The median and p99 of each class, with a space in front; nothing for the steps of a job that has only one sort. */
const char *state_classes(const struct diagnosis *diagnosis, const struct rank_means *rank);
/* For steps that were found by repetition: that they were, and how much time between them no figure includes. */
const char *state_found_steps(const struct diagnosis *diagnosis, const struct rank_means *rank);

#endif
