/*
 * Follows each item from the program through the task queue and its launch call to its stream.
 *
 * All threads that issue work share one lane, the program's, in order of time. Python runs one of them at a time, and a
 * thread that calls backward() sleeps until autograd's has finished, so that order holds the hand-overs too.
 *
 * A full queue or stream blocks the call that would add to it, and no record says so. But its backlog then stays at its
 * greatest, and each call returns just after the oldest entry has left. A launch at 10-60, on a stream that holds 2048
 * tasks of which one ends at 58, has waited at 10-58 and worked at 58-60.
 */
#include "analyse/model/sort.h"
#include "analyse/path/builder.h"

/* No queue is full with fewer entries, and one counts as full from this share of its greatest backlog. */
#define LEAST_DEPTH 500
#define FULL_SHARE 0.98
/* In ns. A collective's launch is long by itself, so it was blocked only if it returns this soon after there is room.
 */
#define LONGEST_TAIL 15000
/* A call that lasts until its copy has ended has waited for it, if that took this long. */
#define SHORTEST_BLOCKING_COPY 20000
/* How many operators back the call of a collective on the host is sought. */
#define REACH 4096

static bool is_full(size_t backlog, size_t greatest)
{
    return backlog >= LEAST_DEPTH && (double)backlog >= FULL_SHARE * (double)greatest;
}

static uint32_t queue_lane(struct builder *builder, uint32_t thread)
{
    uint32_t *lane = key_map_at(&builder->queue_lanes, thread);
    if (*lane == KEY_ABSENT)
        *lane = builder->lane_count++;
    return *lane;
}

/* Returns the moments at which the dequeues began, and sets their labels. The caller frees both. */
static row_id *add_dequeues(struct builder *builder)
{
    const struct dequeue_table *dequeues = builder->profile->dequeue;
    size_t first = count_at_most(dequeues->end, dequeues->count, builder->window.start);
    size_t end = MIN(count_at_most(dequeues->end, dequeues->count, builder->window.end) + 1, dequeues->count);
    builder->first_dequeue = (row_id)first;
    builder->dequeue_count = (row_id)(end - first);
    builder->dequeue_ends = ALLOCATE(builder->profile->memory, row_id, end - first);
    row_id *starts = ALLOCATE(builder->profile->memory, row_id, end - first);
    for (row_id row = (row_id)first; row < end; row++) {
        uint32_t lane = queue_lane(builder, dequeues->thread[row]);
        starts[row - first] =
            add_moment(builder, lane, MAX(dequeues->start[row], builder->window.start), 0, LANE_WAITS);
        builder->dequeue_ends[row - first] =
            add_moment(builder, lane, dequeues->end[row], 0, launch_label(builder, row));
    }
    return starts;
}

/* How many dequeues had ended when the enqueue did. Enqueues come in order. */
static size_t advance_dequeued(const struct profile *profile, row_id enqueue, size_t dequeued)
{
    while (dequeued < profile->dequeue->count && profile->dequeue->end[dequeued] <= profile->enqueue->end[enqueue])
        dequeued++;
    return dequeued;
}

static size_t queue_backlog(const struct profile *profile, row_id enqueue, size_t dequeued)
{
    row_id own = profile->enqueue->dequeue[enqueue];
    return own != NO_ROW && own > dequeued ? own - dequeued : 0;
}

static void add_enqueues(struct builder *builder, const row_id *dequeue_starts)
{
    const struct profile *profile = builder->profile;
    const struct enqueue_table *enqueues = profile->enqueue;
    row_id first = (row_id)count_at_most(enqueues->end, enqueues->count, builder->window.start);
    size_t end = count_at_most(enqueues->end, enqueues->count, builder->window.end), greatest = 0;
    for (size_t row = first, dequeued = builder->first_dequeue; row < end; row++) {
        dequeued = advance_dequeued(profile, (row_id)row, dequeued);
        greatest = MAX(greatest, queue_backlog(profile, (row_id)row, dequeued));
    }
    size_t dequeued = builder->first_dequeue;
    for (row_id row = first; row < end; row++) {
        uint32_t thread = enqueues->thread[row];
        int64_t start = MAX(enqueues->start[row], builder->window.start), done = enqueues->end[row];
        dequeued = advance_dequeued(profile, row, dequeued);
        row_id room = end_of_dequeue(builder, (row_id)dequeued - 1), own = enqueues->dequeue[row];
        if (room != NO_ROW && is_full(queue_backlog(profile, row, dequeued), greatest)) {
            struct interval wait = {start, profile->moment->time[room]};
            add_link(builder, room, add_wait(builder, PROGRAM_LANE, thread, wait, LANE_RUNS_PROGRAM), AFTER_FULL_QUEUE);
        }
        if (end_of_dequeue(builder, own) == NO_ROW)
            continue;
        /* The queue's thread may take an entry before the enqueue has returned. */
        done = MAX(start, MIN(done, profile->dequeue->start[own]));
        add_link(builder, add_moment(builder, PROGRAM_LANE, done, thread, LANE_RUNS_PROGRAM),
                 dequeue_starts[own - builder->first_dequeue], AFTER_ENQUEUE);
    }
}

/* Work may start before its call has returned. */
static int64_t launch_time(const struct profile *profile, const struct item *item)
{
    return MAX(profile->call->start[item->call], MIN(profile->call->end[item->call], item->start));
}

struct stream_state {
    row_id oldest; /* the first item that had not ended at the latest launch */
    size_t backlog, greatest;
    bool has_launches;
};

/* Takes each item of a stream in turn. Returns the last item that had ended at its launch, or NO_ROW. */
static row_id track_backlog(const struct builder *builder, row_id index, struct stream_state *stream)
{
    const struct item *items = builder->items, *item = &items[index];
    if (item->previous == NO_ROW)
        *stream = (struct stream_state){index, 0, stream->greatest, stream->has_launches};
    else
        stream->backlog++;
    if (item->call == NO_ROW)
        return NO_ROW;
    int64_t time = launch_time(builder->profile, item);
    for (; stream->oldest != index && items[stream->oldest].end <= time; stream->backlog--)
        stream->oldest = items[stream->oldest].next;
    return items[stream->oldest].previous;
}

static bool waits_for_its_copy(const struct profile *profile, const struct item *item)
{
    const struct call_table *calls = profile->call;
    return item->role == ITEM_WORKS && profile->task->kind[item->source] == TASK_COPY &&
           item->end <= calls->end[item->call] && item->end - calls->start[item->call] >= SHORTEST_BLOCKING_COPY &&
           strstr(text_of(profile, profile->api->name[calls->api[item->call]]), "Memcpy");
}

/* `room` is the item whose end let the launch go on, if the stream was full. */
static void add_launch(struct builder *builder, const struct item *item, row_id room)
{
    const struct profile *profile = builder->profile;
    uint32_t thread = profile->call->thread[item->call], lane = key_map_get(&builder->queue_lanes, thread);
    int64_t start = MAX(profile->call->start[item->call], builder->window.start), time = launch_time(profile, item);
    if (time < builder->window.start)
        return;
    row_id dequeue_end = end_of_dequeue(builder, item->dequeue);
    uint32_t work = lane == KEY_ABSENT      ? LANE_RUNS_PROGRAM
                    : dequeue_end == NO_ROW ? launch_label(builder, NO_ROW)
                                            : profile->moment->work[dequeue_end];
    lane = lane == KEY_ABSENT ? PROGRAM_LANE : lane;
    if (waits_for_its_copy(profile, item)) {
        add_link(builder, add_moment(builder, lane, start, thread, work), item->first, AFTER_LAUNCH);
        add_link(builder, item->last, add_wait(builder, lane, thread, (struct interval){start, item->end}, work),
                 AFTER_SYNC);
        return;
    }
    if (room != NO_ROW && (item->role != ITEM_MEETS || time - builder->items[room].end <= LONGEST_TAIL))
        add_link(builder, builder->items[room].last,
                 add_wait(builder, lane, thread, (struct interval){start, builder->items[room].end}, work),
                 AFTER_FULL_STREAM);
    add_link(builder, add_moment(builder, lane, time, thread, work), item->first, AFTER_LAUNCH);
}

/*
 * No call is recorded for some small tasks, such as a marker's. One that finds its stream idle, where the host launches
 * the other work, had just been launched: in the latest dequeue or, without a queue, by the program.
 */
static void add_unrecorded_launch(struct builder *builder, const struct item *item)
{
    const struct profile *profile = builder->profile;
    const struct dequeue_table *dequeues = profile->dequeue;
    int64_t free = item->previous == NO_ROW ? builder->window.start : builder->items[item->previous].end;
    if (item->role == ITEM_MEETS || profile->task->kernel[item->source] != NO_ROW || item->start - free <= LONGEST_TAIL)
        return;
    row_id moment = NO_ROW, row = (row_id)count_at_most(dequeues->end, dequeues->count, item->start);
    if (!dequeues->count)
        moment = add_moment(builder, PROGRAM_LANE, item->start, profile->account->thread[0], LANE_RUNS_PROGRAM);
    else if (row < dequeues->count && dequeues->start[row] < item->start && end_of_dequeue(builder, row) != NO_ROW)
        moment =
            add_moment(builder, queue_lane(builder, dequeues->thread[row]), item->start, 0, launch_label(builder, row));
    else if (row && dequeues->end[row - 1] > free - LONGEST_TAIL)
        moment = end_of_dequeue(builder, row - 1);
    if (moment != NO_ROW)
        add_link(builder, moment, item->first, AFTER_LAUNCH);
}

/* The program hands a collective to Gloo in an operator of c10d; each of those is taken once, the earliest first. */
static void add_host_launch(struct builder *builder, struct item *item, row_id *unused)
{
    const struct op_table *ops = builder->profile->op;
    row_id op = MAX(*unused, item->source - MIN(item->source, REACH));
    while (op < item->source &&
           (ops->start[op] < builder->window.start || !starts_with(text_of(builder->profile, ops->name[op]), "c10d::")))
        op++;
    bool is_found = op < item->source;
    *unused = is_found ? op + 1 : *unused;
    item->issued = is_found ? ops->start[op] : item->start;
    row_id moment = add_moment(builder, PROGRAM_LANE, is_found ? MIN(ops->end[op], item->start) : item->start,
                               is_found ? ops->thread[op] : builder->profile->account->thread[0], LANE_RUNS_PROGRAM);
    add_link(builder, moment, item->first, AFTER_LAUNCH);
}

void follow_launches(struct builder *builder)
{
    const struct profile *profile = builder->profile;
    struct stream_state *streams = ALLOCATE(profile->memory, struct stream_state, builder->lane_count);
    row_id *dequeue_starts = add_dequeues(builder), unused_op = 0;
    add_enqueues(builder, dequeue_starts);
    size_t unlaunched = 0;
    for (row_id i = 0; i < builder->item_count; i++) {
        struct stream_state *stream = &streams[builder->items[i].lane];
        stream->has_launches |= builder->items[i].call != NO_ROW;
        if (track_backlog(builder, i, stream) != NO_ROW)
            stream->greatest = MAX(stream->greatest, stream->backlog);
    }
    for (row_id i = 0; i < builder->item_count; i++) {
        struct item *item = &builder->items[i];
        struct stream_state *stream = &streams[item->lane];
        row_id ended = track_backlog(builder, i, stream);
        if (item->is_on_host)
            add_host_launch(builder, item, &unused_op);
        else if (item->call != NO_ROW)
            add_launch(builder, item, is_full(stream->backlog, stream->greatest) ? ended : NO_ROW);
        else if (!item->is_in_graph && stream->has_launches)
            add_unrecorded_launch(builder, item);
        unlaunched += item->call == NO_ROW && !item->is_on_host && !item->is_in_graph;
    }
    builder->summary.lacks_launches =
        2 * unlaunched > builder->item_count || profile->account->losses[0] & LOSS_HOST_CAUSE;
    memory_free(profile->memory, streams);
    memory_free(profile->memory, dequeue_starts);
}
