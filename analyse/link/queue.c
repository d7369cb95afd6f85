/* Pairs the marks of the host's task queue into spans, and each enqueue with its dequeue. */
#include "analyse/model/passes.h"
#include "analyse/model/sort.h"

static void pair_marks(struct profile *profile)
{
    const struct queue_mark_table *marks = profile->queue_mark;
    struct key_map open[2] = {{.memory = profile->memory}, {.memory = profile->memory}};
    table_reserve(&profile->enqueue->any, marks->count / 4 + 64);
    table_reserve(&profile->dequeue->any, marks->count / 4 + 64);
    for (row_id mark = 0; mark < marks->count; mark++) {
        uint8_t category = marks->category[mark];
        row_id *start =
            key_map_at(&open[category >= DEQUEUE_START], key_of_pair(marks->thread[mark], marks->name[mark]));
        if (category == ENQUEUE_START || category == DEQUEUE_START) {
            *start = mark;
            continue;
        }
        if (*start != NO_ROW && category == ENQUEUE_END)
            enqueue_add(profile->enqueue,
                        (struct enqueue_row){marks->time[*start], marks->time[mark], marks->pid[mark],
                                             marks->thread[mark], marks->correlation[mark], NO_STRING, NO_ROW});
        else if (*start != NO_ROW)
            dequeue_add(profile->dequeue,
                        (struct dequeue_row){marks->time[*start], marks->time[mark], marks->pid[mark],
                                             marks->thread[mark], marks->correlation[mark], marks->name[mark], NO_ROW});
        *start = NO_ROW;
    }
    key_map_free(&open[0]);
    key_map_free(&open[1]);
    problems_raise(profile->problem_log, PROBLEM_unpaired_queue_mark,
                   marks->count - 2 * (profile->enqueue->count + profile->dequeue->count), NULL);
}

static void join_spans(struct profile *profile)
{
    struct enqueue_table *enqueues = profile->enqueue;
    struct dequeue_table *dequeues = profile->dequeue;
    row_id *enqueue = rows_by_integer(profile->memory, enqueues->correlation, enqueues->count);
    row_id *dequeue = rows_by_integer(profile->memory, dequeues->correlation, dequeues->count);
    for (size_t e = 0, d = 0; e < enqueues->count && d < dequeues->count;) {
        int64_t enqueued = enqueues->correlation[enqueue[e]], dequeued = dequeues->correlation[dequeue[d]];
        if (enqueued == dequeued) {
            enqueues->dequeue[enqueue[e]] = dequeue[d];
            dequeues->enqueue[dequeue[d]] = enqueue[e];
        }
        e += enqueued <= dequeued;
        d += dequeued <= enqueued;
    }
    memory_free(profile->memory, enqueue);
    memory_free(profile->memory, dequeue);
}

static string_id prefixed(const struct profile *profile, struct key_map *known, const char *prefix, string_id name)
{
    string_id *result = key_map_at(known, name);
    if (*result == KEY_ABSENT)
        *result =
            strings_printf(profile->strings, "%s%s%s", prefix, name == NO_STRING ? "" : "@", text_of(profile, name));
    return *result;
}

/* Both ends are named after what was dequeued. */
static void name_spans(struct profile *profile)
{
    struct enqueue_table *enqueues = profile->enqueue;
    struct dequeue_table *dequeues = profile->dequeue;
    struct key_map known = {.memory = profile->memory};
    for (row_id row = 0; row < enqueues->count; row++)
        enqueues->name[row] =
            prefixed(profile, &known, "Enqueue",
                     enqueues->dequeue[row] == NO_ROW ? NO_STRING : dequeues->name[enqueues->dequeue[row]]);
    key_map_free(&known);
    for (row_id row = 0; row < dequeues->count; row++)
        dequeues->name[row] = prefixed(profile, &known, "Dequeue", dequeues->name[row]);
    key_map_free(&known);
}

void link_queue(struct profile *profile)
{
    pair_marks(profile);
    join_spans(profile);
    name_spans(profile);
}
