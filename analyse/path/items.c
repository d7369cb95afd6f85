/* Lists the work of the window stream by stream, with a collective as one item, and says when each was asked for. */
#include "analyse/model/sort.h"
#include "analyse/model/steps.h"
#include "analyse/path/builder.h"

/* Stands for the device in the key of a thread's lane, and is set in the stream of a collective that names none. */
#define NO_DEVICE UINT32_MAX
#define MADE_UP_STREAM (1U << 31)
/* A task that starts a graph, and takes longer than this, also waits for it. */
#define LONGEST_GRAPH_START 50000

struct lister {
    struct builder *builder;
    struct item *items;
    size_t count, capacity;
    row_id first_task, end_task;
    bool *is_part;          /* of a collective; for those tasks */
    struct key_map streams; /* of the kernels that only communicate, by their start */
    struct key_map roles;   /* by a task's type */
    int64_t largest_shift;
};

static int64_t shift_of(const struct profile *profile, uint32_t device)
{
    return profile->device_shift->count ? shift_of_device(profile, device).shift : 0;
}

static bool is_within(const struct builder *builder, int64_t start, int64_t end)
{
    return start <= builder->window.end && end >= builder->window.start;
}

static void add_item(struct lister *lister, uint32_t device, uint32_t stream, struct item item)
{
    struct builder *builder = lister->builder;
    uint32_t *lane = key_map_at(&builder->lanes, key_of_pair(device, stream));
    if (*lane == KEY_ABSENT)
        *lane = builder->lane_count++;
    item.lane = *lane;
    if (lister->count == lister->capacity)
        lister->items =
            memory_grow(builder->profile->memory, lister->items, &lister->capacity, lister->count + 1, sizeof item);
    lister->items[lister->count++] = item;
}

struct part_search {
    const struct collective_task_table *parts;
    row_id collective;
};

static bool is_of_earlier_collective(const void *context, size_t index)
{
    const struct part_search *search = context;
    return search->parts->collective[index] < search->collective;
}

row_id first_part_of(const struct profile *profile, row_id collective)
{
    return (row_id)count_passing(profile->collective_task->count, is_of_earlier_collective,
                                 &(struct part_search){profile->collective_task, collective});
}

/* Marks the collective's tasks, and returns the stream on which it waits for other work. */
static uint32_t take_parts(struct lister *lister, row_id collective)
{
    const struct profile *profile = lister->builder->profile;
    const struct collective_task_table *parts = profile->collective_task;
    uint32_t stream = key_map_get(&lister->streams, (uint64_t)profile->collective->start[collective]);
    bool has_master = false;
    for (row_id part = first_part_of(profile, collective); part < parts->count && parts->collective[part] == collective;
         part++) {
        row_id task = parts->task[part];
        if (task >= lister->first_task && task < lister->end_task)
            lister->is_part[task - lister->first_task] = true;
        if (!has_master && (parts->is_master[part] || stream == KEY_ABSENT))
            stream = profile->task->stream[task];
        has_master |= parts->is_master[part];
    }
    return stream == KEY_ABSENT ? MADE_UP_STREAM | profile->collective->lane[collective] : stream;
}

static bool only_communicates(const struct profile *profile, row_id task)
{
    return profile->collective->count && profile->task->kernel[task] != NO_ROW && !task_computes(profile, task) &&
           profile->task->kind[task] != TASK_COPY;
}

static void list_collectives(struct lister *lister)
{
    const struct profile *profile = lister->builder->profile;
    const struct collective_table *collectives = profile->collective;
    for (row_id task = lister->first_task; collectives->count && task < lister->end_task; task++)
        if (only_communicates(profile, task))
            *key_map_at(&lister->streams, (uint64_t)profile->task->start[task]) = profile->task->stream[task];
    for (row_id row = 0; row < collectives->count; row++) {
        int64_t shift = shift_of(profile, collectives->device[row]);
        if (!is_within(lister->builder, collectives->start[row] + shift, collectives->end[row] + shift))
            continue;
        uint32_t stream = take_parts(lister, row);
        /* The kernel that it is fused with lasts as long. */
        if (!collectives->is_fused[row])
            add_item(lister, collectives->device[row], stream,
                     (struct item){collectives->start[row] + shift, collectives->end[row] + shift, .source = row,
                                   .call = collectives->call[row], .role = ITEM_MEETS,
                                   .is_in_graph = collectives->model[row] != NO_ID});
    }
}

static enum item_role role_of(struct lister *lister, row_id task)
{
    const struct profile *profile = lister->builder->profile;
    enum sync_kind sync = profile->task_sync->kind[task];
    if (sync != SYNC_NONE)
        return sync == SYNC_EVENT_RECORD || sync == SYNC_NOTIFY_RECORD ? ITEM_RECORDS : ITEM_WAITS;
    if (profile->task->kernel[task] != NO_ROW)
        return ITEM_WORKS;
    uint32_t *role = key_map_at(&lister->roles, profile->task->type[task]);
    const char *type = text_of(profile, profile->task->type[task]);
    if (*role == KEY_ABSENT)
        *role = text_equal(type, "MODEL_EXECUTE") ? ITEM_STARTS_GRAPH
                : strcasestr(type, "wait")        ? ITEM_WAITS
                : strcasestr(type, "write_value") ? ITEM_RECORDS
                                                  : ITEM_WORKS;
    return *role;
}

static void list_tasks(struct lister *lister)
{
    const struct profile *profile = lister->builder->profile;
    const struct task_table *tasks = profile->task;
    for (row_id task = lister->first_task; task < lister->end_task; task++) {
        if (lister->is_part[task - lister->first_task] || !tasks->in_trace[task] ||
            tasks->kind[task] == TASK_PROFILING_SWITCH || only_communicates(profile, task))
            continue;
        int64_t shift = shift_of(profile, tasks->device[task]);
        struct item item = {tasks->start[task] + shift,
                            tasks->end[task] + shift,
                            .source = task,
                            .call = tasks->call[task],
                            .role = (uint8_t)role_of(lister, task),
                            .is_in_graph = tasks->model[task] != NO_ID || tasks->replay[task] > 0};
        if (!is_within(lister->builder, item.start, item.end))
            continue;
        if (item.role == ITEM_STARTS_GRAPH && item.end - item.start > LONGEST_GRAPH_START) {
            struct item starter = item;
            starter.end = starter.start;
            add_item(lister, tasks->device[task], tasks->stream[task], starter);
            item.role = ITEM_WAITS;
        }
        add_item(lister, tasks->device[task], tasks->stream[task], item);
    }
}

/* Gloo runs the collectives of a job without devices on threads of its own, and PyTorch records each as an operator. */
static void list_host_collectives(struct lister *lister)
{
    const struct profile *profile = lister->builder->profile;
    const struct op_table *ops = profile->op;
    size_t end = count_at_most(ops->start, ops->count, lister->builder->window.end);
    for (row_id op = (row_id)count_at_most(ops->start, end, lister->builder->window.start - 1); op < end; op++)
        if (profile->op_node->parent[op] == NO_ROW && starts_with(text_of(profile, ops->name[op]), "gloo:"))
            add_item(
                lister, NO_DEVICE, ops->thread[op],
                (struct item){ops->start[op],
                              end_of_host_collective(lister->builder, (struct interval){ops->start[op], ops->end[op]}),
                              .source = op, .call = NO_ROW, .role = ITEM_MEETS, .is_on_host = true});
}

struct dispatch_search {
    const struct dispatch_table *dispatches;
    row_id call;
};

static bool is_of_earlier_call(const void *context, size_t index)
{
    const struct dispatch_search *search = context;
    return search->dispatches->call[index] < search->call;
}

/* A call that launched no work of its own, such as that of a graph, has no dispatch but may lie in a dequeue too. */
static void find_issue(const struct profile *profile, struct item *item)
{
    item->issued = item->start;
    item->dequeue = NO_ROW;
    if (item->call == NO_ROW)
        return;
    const struct dequeue_table *dequeues = profile->dequeue;
    const struct dispatch_table *dispatches = profile->dispatch;
    item->issued = profile->call->start[item->call];
    size_t row =
        count_passing(dispatches->count, is_of_earlier_call, &(struct dispatch_search){dispatches, item->call});
    if (row < dispatches->count && dispatches->call[row] == item->call) {
        item->dequeue = dispatches->dequeue[row];
    } else {
        row = count_at_most(dequeues->end, dequeues->count, item->issued);
        if (row < dequeues->count && dequeues->start[row] <= item->issued &&
            dequeues->thread[row] == profile->call->thread[item->call])
            item->dequeue = (row_id)row;
    }
    if (item->dequeue != NO_ROW && dequeues->enqueue[item->dequeue] != NO_ROW)
        item->issued = MIN(item->issued, profile->enqueue->start[dequeues->enqueue[item->dequeue]]);
}

/* Where the contexts of one task run side by side, each keeps only what it adds to those before it. */
static void line_up(struct lister *lister)
{
    struct builder *builder = lister->builder;
    struct memory *memory = builder->profile->memory;
    struct sort_item *order = ALLOCATE(memory, struct sort_item, lister->count);
    for (row_id i = 0; i < lister->count; i++)
        order[i] = (struct sort_item){signed_key(lister->items[i].start), i};
    sort_items(memory, order, lister->count);
    row_id *latest = no_rows(memory, builder->lane_count);
    struct item *items = builder->items = ALLOCATE(memory, struct item, lister->count);
    for (size_t i = 0; i < lister->count; i++) {
        struct item item = lister->items[order[i].row];
        item.previous = latest[item.lane];
        item.next = NO_ROW;
        int64_t free = item.previous == NO_ROW ? builder->window.start : items[item.previous].end;
        if (item.end < free && item.role == ITEM_WORKS)
            continue;
        item.start = MAX(item.start, free);
        item.end = MAX(item.end, item.start);
        find_issue(builder->profile, &item);
        if (item.previous != NO_ROW)
            items[item.previous].next = (row_id)builder->item_count;
        latest[item.lane] = (row_id)builder->item_count;
        items[builder->item_count++] = item;
    }
    for (row_id i = 0; i < builder->item_count; i++)
        order[i] = (struct sort_item){signed_key(items[i].end), i};
    sort_items(memory, order, builder->item_count);
    builder->by_end = ALLOCATE(memory, row_id, builder->item_count);
    for (size_t i = 0; i < builder->item_count; i++)
        builder->by_end[i] = order[i].row;
    memory_free(memory, order);
    memory_free(memory, latest);
}

/* Where only a device bounds the steps, the host began the first one when it asked for its first kernel. */
static void reach_back_to_launch(const struct lister *lister)
{
    struct builder *builder = lister->builder;
    const struct profile *profile = builder->profile;
    const struct task_table *tasks = profile->task;
    if (!profile->step->count || !profile->step->is_on_device[0])
        return;
    size_t task = count_at_most(tasks->start, tasks->count, builder->window.start - lister->largest_shift - 1);
    while (task < tasks->count && tasks->kernel[task] == NO_ROW)
        task++;
    if (task == tasks->count || tasks->model[task] != NO_ID || tasks->replay[task] > 0)
        return;
    struct item item = {.start = builder->window.start, .call = tasks->call[task]};
    find_issue(profile, &item);
    int64_t length = builder->window.end - builder->window.start;
    builder->window.start = MAX(MIN(builder->window.start, item.issued), builder->window.start - length);
}

void list_items(struct builder *builder)
{
    const struct profile *profile = builder->profile;
    const struct task_table *tasks = profile->task;
    struct lister lister = {builder, .streams = {.memory = profile->memory}, .roles = {.memory = profile->memory}};
    for (row_id row = 0; row < profile->device_shift->count; row++)
        lister.largest_shift = MAX(lister.largest_shift, profile->device_shift->shift[row]);
    reach_back_to_launch(&lister);
    lister.end_task = (row_id)count_at_most(tasks->start, tasks->count, builder->window.end);
    while (lister.first_task < lister.end_task &&
           tasks->end[lister.first_task] + lister.largest_shift < builder->window.start)
        lister.first_task++;
    lister.is_part = ALLOCATE(profile->memory, bool, lister.end_task - lister.first_task);
    list_collectives(&lister);
    list_tasks(&lister);
    list_host_collectives(&lister);
    line_up(&lister);
    memory_free(profile->memory, lister.items);
    memory_free(profile->memory, lister.is_part);
    key_map_free(&lister.streams);
    key_map_free(&lister.roles);
}

struct end_search {
    const struct builder *builder;
    int64_t time;
};

static bool had_ended(const void *context, size_t index)
{
    const struct end_search *search = context;
    return search->builder->items[search->builder->by_end[index]].end <= search->time;
}

size_t items_ended_by(const struct builder *builder, int64_t time)
{
    return count_passing(builder->item_count, had_ended, &(struct end_search){builder, time});
}
