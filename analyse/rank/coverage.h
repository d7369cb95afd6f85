/* Says how much of a stretch of time belongs to some parts of the steps. It reads one account's table step_span. */
#ifndef RANK_COVERAGE_H
#define RANK_COVERAGE_H

#include "analyse/model/profile.h"

/* The owner calls coverage_free. */
struct coverage {
    struct memory *memory;
    int64_t *starts, *before; /* `before` has one more item: the total */
    size_t count, hint;
};

/* `parts` has the bit 1 << part for each. */
struct coverage coverage_of(const struct profile *profile, unsigned parts);
/* Fastest if each stretch lies near the one before. */
int64_t covered(struct coverage *coverage, int64_t start, int64_t end);
void coverage_free(struct coverage *coverage);

#endif
