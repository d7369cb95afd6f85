#include "analyse/model/nesting.h"

static struct thread_rows no_thread_rows(struct memory *memory)
{
    struct thread_rows rows = {.others = {.memory = memory}};
    for (uint32_t slot = 0; slot < COUNT_OF(rows.recent); slot++) {
        rows.recent[slot].thread = slot;
        rows.recent[slot].row = NO_ROW;
    }
    return rows;
}

__attribute__((noinline)) static void make_recent(struct thread_rows *rows, size_t slot, uint32_t thread)
{
    *key_map_at(&rows->others, rows->recent[slot].thread) = rows->recent[slot].row;
    rows->recent[slot].thread = thread;
    rows->recent[slot].row = key_map_get(&rows->others, thread);
}

/* Valid until the next call. */
static inline row_id *row_of_thread(struct thread_rows *rows, uint32_t thread)
{
    size_t slot = thread % COUNT_OF(rows->recent);
    if (rows->recent[slot].thread != thread)
        make_recent(rows, slot, thread);
    return &rows->recent[slot].row;
}

/* A span that begins where another ends follows it, unless it has no length. */
static bool holds(const struct spans *spans, row_id outer, row_id inner)
{
    return spans->end[inner] <= spans->end[outer];
}

void nest_spans(struct memory *memory, const struct spans *spans, row_id *parent)
{
    struct thread_rows latest = no_thread_rows(memory);
    for (size_t i = 0; i < spans->count; i++) {
        row_id span = spans->order ? spans->order[i] : (row_id)i;
        row_id *open = row_of_thread(&latest, spans->thread[span]), outer = *open;
        while (outer != NO_ROW && !holds(spans, outer, span))
            outer = parent[outer];
        parent[span] = outer;
        *open = span;
    }
    key_map_free(&latest.others);
}

struct span_cursor span_cursor_for(struct memory *memory, struct spans spans, const row_id *parent)
{
    return (struct span_cursor){spans, parent, 0, no_thread_rows(memory)};
}

row_id span_cursor_find(struct span_cursor *cursor, uint32_t thread, int64_t begun_by, int64_t lasting_until)
{
    const struct spans *spans = &cursor->spans;
    size_t next = cursor->next;
    for (; next < spans->count; next++) {
        row_id span = spans->order ? spans->order[next] : (row_id)next;
        if (spans->start[span] > begun_by)
            break;
        *row_of_thread(&cursor->innermost, spans->thread[span]) = span;
    }
    cursor->next = next;
    /* What has ended stays ended, so each span is climbed past only once. */
    row_id *innermost = row_of_thread(&cursor->innermost, thread);
    while (*innermost != NO_ROW && spans->end[*innermost] < lasting_until)
        *innermost = cursor->parent ? cursor->parent[*innermost] : NO_ROW;
    return *innermost;
}

void span_cursor_free(struct span_cursor *cursor)
{
    key_map_free(&cursor->innermost.others);
}
