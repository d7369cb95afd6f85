/* A set of numbers as users type it, 0-7,12; or a stretch of seconds, 0.5-2. */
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

/* In ns, without its end. One that was never given ends at 0. */
struct stretch {
    int64_t start, end;
};

/* Either end may be left out. Fails unless it is longer than 0, and within 10^9 s. */
bool stretch_parse(const char *text, struct stretch *stretch);

#endif
