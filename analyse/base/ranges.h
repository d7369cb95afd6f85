/* A set of numbers as users type it: 0-7,12. */
#ifndef BASE_RANGES_H
#define BASE_RANGES_H

#include "analyse/base/memory.h"

struct range {
    uint64_t first, last;
};

struct ranges {
    struct range *items;
    size_t count; /* 0: no filter was given */
};

bool ranges_parse(struct memory *memory, const char *text, struct ranges *ranges);
/* A set that was never given holds every number. */
bool ranges_hold(const struct ranges *ranges, uint64_t number);

#endif
