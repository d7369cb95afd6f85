#include "analyse/advice/advisor.h"

#include <fnmatch.h>

#define LONGEST_GLOB 63

bool matches_part(const char *pattern, size_t length, const char *name)
{
    for (const char *at = pattern, *end = pattern + length; at <= end;) {
        const char *bar = memchr(at, '|', (size_t)(end - at));
        size_t size = (size_t)((bar ? bar : end) - at);
        char glob[LONGEST_GLOB + 1] = {0};
        memcpy(glob, at, MIN(size, LONGEST_GLOB));
        if (fnmatch(glob, name, FNM_CASEFOLD) == 0)
            return true;
        at += size + 1;
    }
    return false;
}

bool matches(const char *pattern, const char *name)
{
    return matches_part(pattern, strlen(pattern), name);
}

void put_at_stake(struct advisor *advisor, enum exposure exposure, struct interval time, struct origin origin)
{
    struct stakes *stakes = &advisor->stakes[exposure];
    if (time.end <= time.start)
        return;
    if (stakes->count == stakes->capacity)
        stakes->items = memory_grow(advisor->profile->memory, stakes->items, &stakes->capacity, stakes->count + 1,
                                    sizeof *stakes->items);
    stakes->items[stakes->count++] = (struct stake){time, origin};
}

void count_occurrence(struct advisor *advisor, int64_t duration)
{
    advisor->found.occurrences++;
    advisor->found.own_ms += (double)duration;
}

void give_up(struct advisor *advisor, enum check_outcome outcome, const char *reason)
{
    advisor->found.outcome = (uint8_t)outcome;
    advisor->found.note = intern(advisor->profile, reason);
}
