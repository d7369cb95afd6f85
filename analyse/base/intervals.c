#include "analyse/base/intervals.h"

void intervals_add(struct intervals *set, int64_t start, int64_t end)
{
    if (end <= start)
        return;
    if (set->count && start <= set->items[set->count - 1].end) {
        set->items[set->count - 1].end = MAX(set->items[set->count - 1].end, end);
        return;
    }
    if (set->count == set->capacity)
        set->items = memory_grow(set->memory, set->items, &set->capacity, set->count + 1, sizeof *set->items);
    set->items[set->count++] = (struct interval){start, end};
}

struct intervals intervals_union(const struct intervals *a, const struct intervals *b)
{
    struct intervals result = {.memory = a->memory};
    for (size_t i = 0, j = 0; i < a->count || j < b->count;) {
        bool from_a = j == b->count || (i < a->count && a->items[i].start <= b->items[j].start);
        struct interval next = from_a ? a->items[i++] : b->items[j++];
        intervals_add(&result, next.start, next.end);
    }
    return result;
}

struct intervals intervals_without(const struct intervals *kept, const struct intervals *removed)
{
    struct intervals result = {.memory = kept->memory};
    for (size_t i = 0, j = 0; i < kept->count; i++) {
        struct interval rest = kept->items[i];
        for (; j < removed->count && removed->items[j].start < rest.end; j++) {
            intervals_add(&result, rest.start, removed->items[j].start);
            rest.start = MAX(rest.start, removed->items[j].end);
            /* It may reach into the next one too. */
            if (removed->items[j].end > rest.end)
                break;
        }
        intervals_add(&result, rest.start, rest.end);
    }
    return result;
}

int64_t intervals_length(const struct intervals *set)
{
    int64_t length = 0;
    for (size_t i = 0; i < set->count; i++)
        length += set->items[i].end - set->items[i].start;
    return length;
}

void intervals_free(struct intervals *set)
{
    memory_free(set->memory, set->items);
    *set = (struct intervals){.memory = set->memory};
}
