/* Cuts a sequence of kernels into its whole steps. */
#ifndef LINK_STEP_CUTS_H
#define LINK_STEP_CUTS_H

#include "analyse/link/kernel_sequence.h"

/* Step n has the kernels from places[n] up to places[n + 1]. The caller frees the places. */
struct step_cuts {
    size_t *places;
    size_t steps;
};

struct step_cuts cut_into_steps(const struct kernel_sequence *sequence);

#endif
