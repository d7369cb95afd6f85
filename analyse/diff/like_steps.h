/* Which steps of two runs can be held against each other. */
#ifndef DIFF_LIKE_STEPS_H
#define DIFF_LIKE_STEPS_H

#include "analyse/diff/comparison.h"

/* For each class that both have, the sizes around the one that they share most. The most frequent comes first. */
struct like_steps {
    struct step_kind kinds[STEP_CLASS_COUNT][RUN_SIDES];
    size_t count;      /* at least 1 */
    const char *doubt; /* why the first are not alike, or NULL */
};

/* Ignores the sets' own kinds. */
struct like_steps find_like_steps(struct memory *memory, const struct cost_set sets[RUN_SIDES]);

#endif
