/* The steps of a capture in which nothing marks them. */
#ifndef LINK_REPEATED_STEPS_H
#define LINK_REPEATED_STEPS_H

#include "analyse/model/profile.h"

/* Adds the whole steps to `step`, or none if the kernels do not repeat. */
void add_repeated_steps(struct profile *profile);

#endif
