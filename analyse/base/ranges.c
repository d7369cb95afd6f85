#include "analyse/base/ranges.h"

#include "analyse/base/number.h"

bool ranges_parse(struct memory *memory, const char *text, struct ranges *ranges)
{
    *ranges = (struct ranges){ALLOCATE(memory, struct range, strlen(text) / 2 + 1), 0};
    for (;; text++) {
        size_t length = strcspn(text, ","), first_length = strcspn(text, ",-");
        struct range range;
        if (!parse_unsigned(text, first_length, &range.first))
            return false;
        range.last = range.first;
        if (first_length < length && !parse_unsigned(text + first_length + 1, length - first_length - 1, &range.last))
            return false;
        if (range.last < range.first)
            return false;
        ranges->items[ranges->count++] = range;
        text += length;
        if (!*text)
            return true;
    }
}

bool ranges_hold(const struct ranges *ranges, uint64_t number)
{
    for (size_t i = 0; i < ranges->count; i++)
        if (ranges->items[i].first <= number && number <= ranges->items[i].last)
            return true;
    return !ranges->count;
}
