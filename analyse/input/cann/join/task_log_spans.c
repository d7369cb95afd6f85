/* Pairs the starts and ends of the task log. */
#include "analyse/model/passes.h"
#include "analyse/model/sort.h"
#include "analyse/model/task_key.h"

struct pairing {
    const struct task_event_table *events;
    row_id *end_of; /* by start event */
    uint64_t unpaired;
};

static size_t next_of_kind(const struct pairing *pairing, const struct sort_item *items, size_t count, size_t from,
                           bool is_end)
{
    while (from < count && pairing->events->is_end[items[from].row] != is_end)
        from++;
    return from;
}

/* Pairs the nth start with the nth end, unless their numbers differ or an end would come before its start. */
static bool pair_in_order(struct pairing *pairing, const struct sort_item *items, size_t count)
{
    const int64_t *time = pairing->events->time;
    for (size_t start = 0, end = 0;; start++, end++) {
        start = next_of_kind(pairing, items, count, start, false);
        end = next_of_kind(pairing, items, count, end, true);
        if (start == count || end == count)
            return start == end;
        if (time[items[end].row] < time[items[start].row])
            return false;
        pairing->end_of[items[start].row] = items[end].row;
    }
}

/* After a loss, a start takes the first end at or after it, if that comes before the next start. */
static void pair_neighbours(struct pairing *pairing, const struct sort_item *items, size_t count)
{
    const int64_t *time = pairing->events->time;
    size_t end = next_of_kind(pairing, items, count, 0, true), pairs = 0;
    for (size_t start = next_of_kind(pairing, items, count, 0, false), next; start < count; start = next) {
        next = next_of_kind(pairing, items, count, start + 1, false);
        while (end < count && time[items[end].row] < time[items[start].row])
            end = next_of_kind(pairing, items, count, end + 1, true);
        bool is_pair = end < count && (next == count || time[items[end].row] < time[items[next].row]);
        pairing->end_of[items[start].row] = is_pair ? items[end].row : NO_ROW;
        if (is_pair) {
            pairs++;
            end = next_of_kind(pairing, items, count, end + 1, true);
        }
    }
    pairing->unpaired += count - 2 * pairs;
}

struct gap_search {
    const struct log_gap_table *gaps;
    row_id event;
};

static bool is_gap_before(const void *context, size_t gap)
{
    const struct gap_search *search = context;
    return search->gaps->event[gap] <= search->event;
}

static size_t gaps_up_to(const struct log_gap_table *gaps, row_id event)
{
    return count_passing(gaps->count, is_gap_before, &(struct gap_search){gaps, event});
}

static uint64_t stream_of(uint64_t key)
{
    return key_without_context((int64_t)key) >> 16;
}

/* Where ids repeat, a gap can hide the end of one run and the start of a later one, so no pair may span it. */
static void break_at_gaps(const struct profile *profile, struct pairing *pairing, const struct sort_item *items)
{
    const struct log_gap_table *gaps = profile->log_gap;
    size_t count = pairing->events->count;
    struct key_map repeating = {.memory = profile->memory};
    for (size_t i = 2; i < count; i++)
        if (items[i].key == items[i - 2].key)
            *key_map_at(&repeating, stream_of(items[i].key)) = true;
    for (row_id start = 0; repeating.count && start < count; start++) {
        row_id end = pairing->end_of[start];
        if (end != NO_ROW && gaps_up_to(gaps, start) != gaps_up_to(gaps, end) &&
            key_map_get(&repeating, stream_of((uint64_t)pairing->events->key[start])) != KEY_ABSENT) {
            pairing->end_of[start] = NO_ROW;
            pairing->unpaired += 2;
        }
    }
    key_map_free(&repeating);
}

void link_task_log_spans(struct profile *profile)
{
    struct memory *memory = profile->memory;
    const struct task_event_table *events = profile->task_event;
    struct pairing pairing = {events, no_rows(memory, events->count), 0};
    row_id *by_time = rows_by_integer(memory, events->time, events->count);
    struct sort_item *items = RESERVE(memory, struct sort_item, events->count);
    for (size_t i = 0; i < events->count; i++)
        items[i] = (struct sort_item){(uint64_t)events->key[by_time[i]], by_time[i]};
    sort_items(memory, items, events->count);
    for (size_t first = 0, end; first < events->count; first = end) {
        end = end_of_key(items, events->count, first);
        if ((profile->log_gap->count && end - first > 2) || !pair_in_order(&pairing, items + first, end - first))
            pair_neighbours(&pairing, items + first, end - first);
    }
    if (profile->log_gap->count)
        break_at_gaps(profile, &pairing, items);
    memory_free(memory, items);

    uint64_t unknown = 0;
    table_reserve(&profile->task_log_span->any, events->count / 2);
    for (size_t i = 0; i < events->count; i++) {
        row_id start = by_time[i], end = pairing.end_of[start];
        if (end != NO_ROW && events->type[start] == NO_STRING)
            unknown++;
        else if (end != NO_ROW)
            task_log_span_add(profile->task_log_span,
                              (struct task_log_span_row){events->time[start], events->time[end], events->key[start],
                                                         events->type[start]});
    }
    problems_raise(profile->problem_log, PROBLEM_unfinished_task, pairing.unpaired, NULL);
    problems_raise(profile->problem_log, PROBLEM_unknown_task_type, unknown, NULL);
    memory_free(memory, by_time);
    memory_free(memory, pairing.end_of);
}
