#include "analyse/findings/phrases.h"

#include <inttypes.h>

#define MOST_RANGES 8

const char *format_ms(const struct diagnosis *diagnosis, double ms)
{
    return format_text(diagnosis, "%.*f ms", ms >= 1 || ms <= 0 ? 1 : ms >= 0.1 ? 2 : 3, ms);
}

const char *format_ms_a_step(const struct diagnosis *diagnosis, const struct rank_means *rank, double ms)
{
    return format_text(diagnosis, "%s%s", format_ms(diagnosis, ms),
                       rank->profile->account->has_marks[0] ? " a step" : "");
}

const char *format_count(const struct diagnosis *diagnosis, int64_t count, const char *noun)
{
    return format_text(diagnosis, "%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
}

const char *format_ranges(const struct diagnosis *diagnosis, const int64_t *numbers, size_t count)
{
    const char *text = "";
    for (size_t first = 0, last, ranges = 0; first < count; first = last + 1) {
        if (ranges++ == MOST_RANGES)
            return format_text(diagnosis, "%s and %zu more", text, count - first);
        for (last = first; last + 1 < count && numbers[last + 1] == numbers[last] + 1;)
            last++;
        text = format_text(diagnosis, "%s%s%" PRId64, text, first ? "," : "", numbers[first]);
        if (last > first)
            text = format_text(diagnosis, "%s%c%" PRId64, text, last == first + 1 ? ',' : '-', numbers[last]);
    }
    return text;
}

const char *format_numbered(const struct diagnosis *diagnosis, const char *noun, const int64_t *numbers, size_t count)
{
    return format_text(diagnosis, "%s%s %s", noun, count > 1 ? "s" : "", format_ranges(diagnosis, numbers, count));
}

void add_remark(struct remarks *remarks, const char *text)
{
    if (remarks->count < MOST_REMARKS)
        remarks->items[remarks->count++] = text;
}
