/* A set of times, as intervals in order that neither touch nor are empty. The owner calls intervals_free. */
#ifndef BASE_INTERVALS_H
#define BASE_INTERVALS_H

#include "analyse/base/memory.h"

struct interval {
    int64_t start, end;
};

/* Start with (struct intervals){.memory = memory}. */
struct intervals {
    struct memory *memory;
    struct interval *items;
    size_t count, capacity;
};

/* Intervals are added in order of start. */
void intervals_add(struct intervals *set, int64_t start, int64_t end);
struct intervals intervals_union(const struct intervals *a, const struct intervals *b);
struct intervals intervals_without(const struct intervals *kept, const struct intervals *removed);
int64_t intervals_length(const struct intervals *set);
void intervals_free(struct intervals *set);

#endif
