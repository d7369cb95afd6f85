#include "analyse/model/nesting.h"

/* A span that begins where another ends follows it, unless it has no length. */
static bool holds(const struct spans *spans, row_id outer, row_id inner)
{
    return spans->end[inner] <= spans->end[outer];
}

void nest_spans(struct memory *memory, const struct spans *spans, row_id *parent)
{
    struct key_map latest = {.memory = memory};
    for (size_t i = 0; i < spans->count; i++) {
        row_id span = spans->order ? spans->order[i] : (row_id)i;
        row_id *open = key_map_at(&latest, spans->thread[span]), outer = *open;
        while (outer != NO_ROW && !holds(spans, outer, span))
            outer = parent[outer];
        parent[span] = outer;
        *open = span;
    }
    key_map_free(&latest);
}

struct span_cursor span_cursor_for(struct memory *memory, struct spans spans, const row_id *parent)
{
    return (struct span_cursor){spans, parent, 0, {.memory = memory}};
}

row_id span_cursor_find(struct span_cursor *cursor, uint32_t thread, int64_t begun_by, int64_t lasting_until)
{
    const struct spans *spans = &cursor->spans;
    for (; cursor->next < spans->count; cursor->next++) {
        row_id span = spans->order ? spans->order[cursor->next] : (row_id)cursor->next;
        if (spans->start[span] > begun_by)
            break;
        *key_map_at(&cursor->innermost, spans->thread[span]) = span;
    }
    /* What has ended stays ended, so each span is climbed past only once. */
    row_id *innermost = key_map_at(&cursor->innermost, thread);
    while (*innermost != NO_ROW && spans->end[*innermost] < lasting_until)
        *innermost = cursor->parent ? cursor->parent[*innermost] : NO_ROW;
    return *innermost;
}

void span_cursor_free(struct span_cursor *cursor)
{
    key_map_free(&cursor->innermost);
}
