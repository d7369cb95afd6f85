#include "analyse/base/ranges.h"

#include "analyse/base/number.h"
#include "analyse/base/text_stream.h"

#define LATEST_NS 1000000000000000000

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

static bool parse_seconds(struct text_span text, int64_t *ns)
{
    uint64_t value = (uint64_t)*ns;
    bool is_negative = false;
    if (text.at < text.end && (!span_fixed_point(text, 9, &value, &is_negative) || is_negative || value > LATEST_NS))
        return false;
    *ns = (int64_t)value;
    return true;
}

bool stretch_parse(const char *text, struct stretch *stretch)
{
    const char *dash = strchr(text, '-');
    *stretch = (struct stretch){0, LATEST_NS};
    return dash && parse_seconds((struct text_span){text, dash}, &stretch->start) &&
           parse_seconds((struct text_span){dash + 1, dash + strlen(dash)}, &stretch->end) &&
           stretch->start < stretch->end;
}
