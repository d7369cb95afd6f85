/*
 * Gives each item its moments, and finds what the streams wait for among themselves.
 *
 * Raw records do not say which event a wait is for. A wait that blocked tells by its end: it is for the record that
 * fired just before. One that did not block is for the last record that the host had issued before it, among those that
 * had fired and that no other wait has taken; that is how PyTorch uses events.
 *
 *     stream 2   kernel 0-50, record A at 50             wait 52-90, kernel 90-95
 *     stream 4   wait 5-51, all-reduce 51-89, record B at 89
 *
 * The wait on stream 4 ends behind A, and the one on stream 2 behind B. Neither keeps a duration.
 *
 * A GPU's trace and a table of kernels have no waits at all. There, work that starts long after it could have, and just
 * behind the end of work on another stream, has waited for that.
 */
#include "analyse/model/sort.h"
#include "analyse/path/builder.h"

/* All in ns. A device passes a signal on within the first, and its stamps may be out of order by the second. */
#define SIGNAL_TIME 20000
#define STAMP_ERROR 1000
/* A wait that is shorter did not block. */
#define SHORTEST_BLOCK 3000
/* How many items are looked at for the cause of a wait. */
#define REACH 64

struct linker {
    struct builder *builder;
    struct item *items;
    struct key_map labels;     /* by the name of a kernel, or the type of another task */
    struct sort_item *records; /* by when they were issued */
    size_t record_count;
    bool *is_taken;
};

static row_id label_of_task(struct linker *linker, row_id task)
{
    const struct profile *profile = linker->builder->profile;
    const struct task_table *tasks = profile->task;
    row_id kernel = tasks->kernel[task];
    uint64_t key = kernel == NO_ROW ? key_of_pair(tasks->type[task], tasks->kind[task])
                                    : hash_mix(key_of_pair(profile->kernel->name[kernel], tasks->kind[task]),
                                               profile->kernel->type[kernel]);
    uint32_t *label = key_map_at(&linker->labels, key);
    if (*label != KEY_ABSENT)
        return *label;
    enum work_kind kind = tasks->kind[task] == TASK_COPY                         ? WORK_COPY
                          : tasks->kind[task] == TASK_AICPU                      ? WORK_AI_CPU
                          : kernel != NO_ROW || is_unnamed_kernel(profile, task) ? WORK_KERNEL
                                                                                 : WORK_OTHER_TASK;
    string_id name = kernel == NO_ROW ? tasks->type[task] : type_or_name(profile, kernel);
    return *label = label_of(linker->builder, (struct work_label_row){(uint8_t)kind, .name = name});
}

/*
 * A graph's tasks were launched when it was captured, so what they wait for is the task that starts the graph. One that
 * was captured within the profile shows by starting right behind that task, although it was launched before.
 * Returns, for each item, the starter that it is the first of its stream to follow, or NO_ROW.
 */
static row_id *find_graphs(struct linker *linker)
{
    struct builder *builder = linker->builder;
    row_id *starters = no_rows(builder->profile->memory, builder->item_count), latest = NO_ROW;
    for (row_id i = 0; i < builder->item_count; i++) {
        struct item *item = &linker->items[i];
        const struct item *previous = item->previous == NO_ROW ? NULL : &linker->items[item->previous];
        const struct item *starter = latest == NO_ROW ? NULL : &linker->items[latest];
        if (item->role == ITEM_STARTS_GRAPH) {
            latest = i;
            item->is_in_graph = false;
        } else if (starter && starter->lane == item->lane) {
            item->is_in_graph = false;
        } else if (starter && !item->is_on_host) {
            bool is_first = !previous || previous->end <= starter->start;
            item->is_in_graph |= is_first ? item->role == ITEM_WORKS && item->start - starter->end <= SIGNAL_TIME &&
                                                item->issued < starter->issued - SIGNAL_TIME
                                          : previous->is_in_graph;
            starters[i] = item->is_in_graph && is_first ? latest : NO_ROW;
        }
        if (item->is_in_graph) {
            item->issued = starter ? starter->issued : item->start;
            item->call = NO_ROW;
            item->is_in_graph = starter != NULL;
        }
    }
    return starters;
}

static void add_moments(struct linker *linker, struct item *item)
{
    struct builder *builder = linker->builder;
    bool is_launch_known = item->call != NO_ROW || item->is_in_graph || item->is_on_host;
    item->first = add_moment(builder, item->lane, item->start, 0, is_launch_known ? LANE_WAITS : LANE_WAITS_UNSEEN);
    uint32_t work = item->role == ITEM_MEETS   ? LANE_MEETS
                    : item->role == ITEM_WORKS ? label_of_task(linker, item->source)
                                               : LANE_WAITS;
    item->last = item->role == ITEM_RECORDS ? item->first : add_moment(builder, item->lane, item->end, 0, work);
    if (item->role == ITEM_MEETS)
        add_meeting(builder, item);
}

/* The item of another stream that ended last before `time`, and no earlier than `since`; or NO_ROW. */
static row_id last_to_end(const struct linker *linker, const struct item *waiter, struct interval span,
                          bool (*fits)(const struct item *item, const struct item *waiter))
{
    size_t end = items_ended_by(linker->builder, span.end);
    for (size_t i = end; i-- && end - i <= REACH;) {
        const struct item *item = &linker->items[linker->builder->by_end[i]];
        if (item->end < span.start)
            break;
        if (item->lane != waiter->lane && fits(item, waiter))
            return linker->builder->by_end[i];
    }
    return NO_ROW;
}

static bool is_earlier_record(const struct item *item, const struct item *wait)
{
    return item->role == ITEM_RECORDS && item->start <= wait->end &&
           (item->issued <= wait->issued || item->call == NO_ROW || wait->call == NO_ROW);
}

static bool is_of_graph(const struct item *item, const struct item *wait)
{
    (void)wait;
    return item->is_in_graph;
}

static bool is_earlier_work(const struct item *item, const struct item *waiter)
{
    return item->role <= ITEM_MEETS && item->start < waiter->end && !item->is_on_host &&
           (item->issued <= waiter->issued || item->call == NO_ROW || waiter->call == NO_ROW);
}

static bool is_earlier_kernel(const struct item *item, const struct item *waiter)
{
    return item->role == ITEM_WORKS && is_earlier_work(item, waiter);
}

static row_id last_issued_record(const struct linker *linker, const struct item *wait)
{
    size_t end = items_at_most(linker->records, linker->record_count, signed_key(wait->issued));
    row_id taken = NO_ROW;
    for (size_t i = end; i-- && end - i <= REACH;) {
        row_id record = linker->records[i].row;
        if (linker->items[record].lane == wait->lane || linker->items[record].start > wait->end)
            continue;
        if (!linker->is_taken[record])
            return record;
        taken = taken == NO_ROW ? record : taken;
    }
    return taken;
}

static void pair_wait(struct linker *linker, const struct item *wait)
{
    struct builder *builder = linker->builder;
    const struct item *previous = wait->previous == NO_ROW ? NULL : &linker->items[wait->previous];
    struct interval just_before = {MAX(wait->start - STAMP_ERROR, wait->end - SIGNAL_TIME), wait->end + STAMP_ERROR};
    bool has_blocked = wait->end - wait->start >= SHORTEST_BLOCK;
    bool ends_graph = previous && previous->role == ITEM_STARTS_GRAPH;
    row_id cause = ends_graph    ? last_to_end(linker, wait, (struct interval){previous->start, wait->end}, is_of_graph)
                   : has_blocked ? last_to_end(linker, wait, just_before, is_earlier_record)
                                 : NO_ROW;
    if (cause == NO_ROW && has_blocked)
        cause = last_to_end(linker, wait, (struct interval){just_before.start, wait->end}, is_earlier_work);
    if (cause == NO_ROW && !ends_graph && wait->end - wait->start < SIGNAL_TIME)
        cause = last_issued_record(linker, wait);
    builder->summary.waits++;
    if (cause == NO_ROW) {
        builder->summary.unpaired_waits++;
        builder->profile->moment->work[wait->last] = plain_label(builder, WORK_UNKNOWN, "a wait for an unknown event");
        return;
    }
    linker->is_taken[cause] = true;
    add_link(builder, linker->items[cause].last, wait->last, ends_graph ? AFTER_GRAPH : AFTER_EVENT);
}

/* Without a record of it, a collective is still known to wait for the kernels that were issued before it. */
static void infer_wait(struct linker *linker, const struct item *item, bool has_waits)
{
    struct builder *builder = linker->builder;
    int64_t ready = item->previous == NO_ROW ? builder->window.start : linker->items[item->previous].end;
    if (item->call != NO_ROW)
        ready = MAX(ready, builder->profile->call->end[item->call]);
    row_id cause = NO_ROW;
    if (item->start - ready > SIGNAL_TIME)
        cause = last_to_end(linker, item, (struct interval){item->start - SIGNAL_TIME, item->start}, is_earlier_work);
    if (cause == NO_ROW && item->role == ITEM_MEETS && !has_waits)
        cause = last_to_end(linker, item, (struct interval){INT64_MIN, item->start}, is_earlier_kernel);
    if (cause != NO_ROW)
        add_link(builder, linker->items[cause].last, item->first, AFTER_EVENT);
}

void link_streams(struct builder *builder)
{
    struct memory *memory = builder->profile->memory;
    struct linker linker = {builder,
                            builder->items,
                            {.memory = memory},
                            ALLOCATE(memory, struct sort_item, builder->item_count),
                            .is_taken = ALLOCATE(memory, bool, builder->item_count)};
    struct sort_item *waits = ALLOCATE(memory, struct sort_item, builder->item_count);
    row_id *starters = find_graphs(&linker);
    size_t wait_count = 0;
    for (row_id i = 0; i < builder->item_count; i++) {
        struct item *item = &builder->items[i];
        add_moments(&linker, item);
        if (item->role == ITEM_RECORDS)
            linker.records[linker.record_count++] = (struct sort_item){signed_key(item->issued), i};
        if (item->role == ITEM_WAITS)
            waits[wait_count++] = (struct sort_item){signed_key(item->issued), i};
    }
    sort_items(memory, linker.records, linker.record_count);
    sort_items(memory, waits, wait_count);
    for (size_t i = 0; i < wait_count; i++)
        pair_wait(&linker, &builder->items[waits[i].row]);
    for (row_id i = 0; i < builder->item_count; i++) {
        if (starters[i] != NO_ROW)
            add_link(builder, builder->items[starters[i]].first, builder->items[i].first, AFTER_GRAPH);
        else if (builder->items[i].role <= ITEM_MEETS && !builder->items[i].is_on_host)
            infer_wait(&linker, &builder->items[i], wait_count > 0);
    }
    const void *blocks[] = {linker.records, linker.is_taken, waits, starters};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        memory_free(memory, blocks[i]);
    key_map_free(&linker.labels);
}
