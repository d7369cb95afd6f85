/*
 * Finds where the host waits, and what each step waits for before it ends.
 *
 * A synchronisation does not say which stream or event it is for. It depends on each stream that it found drained:
 * whose work, as far as it had been issued, was finished when the call returned. The call waits until the last of that
 * has ended, and only the rest of it is the host's own. A call at 10-100 behind a kernel that ends at 90 takes 10.
 *
 * Some waits have no record: for the task queue to drain before a synchronisation, for a collective on the host, and in
 * inputs without calls for the device. Such a wait is a stretch in which no operator begins or ends, and which lasts
 * until the awaited work has ended.
 */
#include "analyse/model/sort.h"
#include "analyse/path/builder.h"

/* All in ns. A device's clock may be ahead of the host's by the first, and a thread wakes within the second. */
#define CLOCK_ERROR 30000
#define WAKE_TIME 100000
/* An operator that returns later than that has still waited, if it was quiet this many times as long before. */
#define WAIT_PER_TAIL 50
/* A step that a device bounds begins or ends with a task that is this close. */
#define SAME_MOMENT 20000

enum sync_role { NO_SYNC, DRAINS_QUEUE, WAITS_FOR_DEVICE };

struct syncer {
    struct builder *builder;
    size_t finished; /* how many items, by their end, a wait has looked at */
    row_id *found;   /* what the current wait depends on */
    size_t found_count;
};

static void add_pause(struct builder *builder, struct interval pause)
{
    builder->pauses = memory_grow(builder->profile->memory, builder->pauses, &builder->pause_capacity,
                                  builder->pause_count + 1, sizeof pause);
    builder->pauses[builder->pause_count++] = pause;
}

/* Sets `found`, and returns when the last of it ended. Waits come in order, and none repeats what an earlier found. */
static int64_t find_finished(struct syncer *syncer, int64_t issued_by, int64_t ended_by, int64_t tolerance)
{
    const struct builder *builder = syncer->builder;
    int64_t latest = INT64_MIN;
    row_id last_inside = NO_ROW;
    syncer->found_count = 0;
    for (; syncer->finished < builder->item_count; syncer->finished++) {
        row_id index = builder->by_end[syncer->finished];
        const struct item *item = &builder->items[index];
        if (item->end > ended_by + tolerance || (item->end > ended_by && item->issued > issued_by))
            break;
        if (item->issued > issued_by)
            continue;
        bool drains = item->next == NO_ROW || builder->items[item->next].issued > issued_by;
        if (drains) {
            syncer->found[syncer->found_count++] = index;
            latest = item->end;
        }
        if (item->end <= ended_by)
            last_inside = drains ? NO_ROW : index;
    }
    /* A wait for an event leaves later work on its stream. */
    if (last_inside != NO_ROW && builder->items[last_inside].end > MAX(latest, ended_by - WAKE_TIME)) {
        syncer->found[syncer->found_count++] = last_inside;
        latest = builder->items[last_inside].end;
    }
    return latest;
}

static void link_found(struct syncer *syncer, row_id moment, enum dependency_kind kind)
{
    for (size_t i = 0; i < syncer->found_count; i++)
        add_link(syncer->builder, syncer->builder->items[syncer->found[i]].last, moment, kind);
}

static void wait_for_queue(struct builder *builder, row_id call)
{
    const struct profile *profile = builder->profile;
    int64_t start = profile->call->start[call];
    uint32_t thread = profile->call->thread[call];
    row_id drained =
        end_of_dequeue(builder, (row_id)count_at_most(profile->dequeue->end, profile->dequeue->count, start) - 1);
    if (drained == NO_ROW)
        return;
    struct interval wait = {start, start};
    int64_t end = profile->moment->time[drained];
    if (start - end <= WAKE_TIME)
        wait = (struct interval){quiet_stretch(builder, thread, end, &(row_id){0}).start, end};
    add_link(builder, drained, add_wait(builder, PROGRAM_LANE, thread, wait, LANE_RUNS_PROGRAM), AFTER_SYNC);
    add_pause(builder, wait);
}

static enum sync_role role_of(const char *name)
{
    if (strstr(name, "Synchronize") || text_equal(name, "cudaFree") || text_equal(name, "hipFree"))
        return WAITS_FOR_DEVICE;
    return strstr(name, "RICaptureEnd") ? DRAINS_QUEUE : NO_SYNC;
}

/* Returns whether the input records such calls at all. */
static bool link_sync_calls(struct syncer *syncer)
{
    struct builder *builder = syncer->builder;
    const struct profile *profile = builder->profile;
    const struct call_table *calls = profile->call;
    uint8_t *roles = ALLOCATE(profile->memory, uint8_t, profile->api->count);
    bool has_any = false;
    for (row_id api = 0; api < profile->api->count; api++) {
        roles[api] = (uint8_t)role_of(text_of(profile, profile->api->name[api]));
        has_any |= roles[api] == WAITS_FOR_DEVICE;
    }
    size_t end = count_at_most(calls->start, calls->count, builder->window.end);
    row_id outer = NO_ROW;
    for (row_id call = (row_id)count_at_most(calls->start, end, builder->window.start - 1); call < end; call++) {
        uint32_t thread = calls->thread[call];
        if (!roles[calls->api[call]] ||
            (outer != NO_ROW && calls->thread[outer] == thread && calls->end[outer] >= calls->end[call]))
            continue;
        outer = call;
        uint32_t lane = key_map_get(&builder->queue_lanes, thread);
        bool is_program = lane == KEY_ABSENT;
        if (is_program)
            wait_for_queue(builder, call);
        if (roles[calls->api[call]] != WAITS_FOR_DEVICE)
            continue;
        int64_t released = find_finished(syncer, calls->start[call], calls->end[call], CLOCK_ERROR);
        struct interval wait = {calls->start[call], MAX(calls->start[call], MIN(released, calls->end[call]))};
        if (!syncer->found_count)
            continue;
        link_found(syncer,
                   add_wait(builder, is_program ? PROGRAM_LANE : lane, thread, wait,
                            is_program ? LANE_RUNS_PROGRAM : launch_label(builder, NO_ROW)),
                   AFTER_SYNC);
        add_pause(builder, wait);
    }
    memory_free(profile->memory, roles);
    return has_any;
}

static bool was_awaited(const struct profile *profile, const struct item *item, struct interval quiet, row_id around)
{
    if (item->is_on_host)
        return may_wait_within(profile, around);
    int64_t wait = item->end - quiet.start;
    return wait >= WAKE_TIME && quiet.end - item->end <= MAX(WAKE_TIME, wait / WAIT_PER_TAIL);
}

static void infer_waits(struct syncer *syncer, bool also_for_devices)
{
    struct builder *builder = syncer->builder;
    const struct profile *profile = builder->profile;
    uint32_t thread = profile->account->thread[0];
    row_id *unawaited = ALLOCATE(profile->memory, row_id, builder->item_count);
    size_t unawaited_count = 0;
    for (size_t i = 0; profile->op->count && i < builder->item_count; i++) {
        const struct item *item = &builder->items[builder->by_end[i]];
        bool drains = item->next == NO_ROW || builder->items[item->next].issued > item->end;
        if (!item->is_on_host && !(also_for_devices && drains && item->call != NO_ROW))
            continue;
        row_id around;
        struct interval quiet = quiet_stretch(builder, thread, item->end, &around);
        if (item->is_on_host)
            unawaited[unawaited_count++] = item->last;
        if (!was_awaited(profile, item, quiet, around))
            continue;
        struct interval wait = {MAX(quiet.start, item->issued), item->end};
        row_id moment = add_wait(builder, PROGRAM_LANE, thread, wait, LANE_RUNS_PROGRAM);
        if (!item->is_on_host)
            add_link(builder, item->last, moment, AFTER_SYNC);
        /* Whoever waits for a collective has also waited for those before it, which had ended unnoticed. */
        while (item->is_on_host && unawaited_count)
            add_link(builder, unawaited[--unawaited_count], moment, AFTER_SYNC);
        add_pause(builder, wait);
    }
    memory_free(profile->memory, unawaited);
}

static bool starts_before(const void *context, size_t index)
{
    const struct item *const *search = context;
    return search[0][index].start < search[1]->start;
}

/* Ties a bound that a device gave to the work that starts there, if there is any. */
static bool tie_to_next_item(struct builder *builder, row_id moment)
{
    struct item bound = {.start = builder->profile->moment->time[moment]};
    size_t next = count_passing(builder->item_count, starts_before, (const struct item *[]){builder->items, &bound});
    if (next == builder->item_count || builder->items[next].start - bound.start > SAME_MOMENT)
        return false;
    add_link(builder, builder->items[next].first, moment, AFTER_STEP);
    return true;
}

static void link_to_program(struct builder *builder, int64_t time, row_id moment)
{
    uint32_t thread = builder->profile->account->thread[0];
    add_link(builder, add_moment(builder, PROGRAM_LANE, time, thread, LANE_RUNS_PROGRAM), moment, AFTER_STEP);
    add_pause(builder, (struct interval){time, time});
}

/* Without steps, the window may end with the host's last operator. */
static int64_t end_of_operators(const struct builder *builder)
{
    const struct op_table *ops = builder->profile->op;
    int64_t end = INT64_MIN;
    for (row_id op = 0; op < ops->count && ops->start[op] < builder->window.end; op++)
        end = MAX(end, MIN(ops->end[op], builder->window.end));
    return end;
}

static void add_step(struct syncer *syncer, row_id bound)
{
    struct builder *builder = syncer->builder;
    struct profile *profile = builder->profile;
    const struct step_bound_table *bounds = profile->step_bound;
    struct graph_step_table *steps = profile->graph_step;
    row_id step = bounds->step[bound];
    bool is_on_host = step != NO_ROW && !profile->step->is_on_device[step];
    struct interval host = host_span_of(profile, bound);
    row_id begin = add_moment(builder, NO_LANE, bounds->start[bound], 0, LANE_WAITS_UNSEEN);
    row_id end = add_moment(builder, NO_LANE, bounds->end[bound], 0, LANE_WAITS_UNSEEN);
    if (is_on_host) {
        link_to_program(builder, host.start, begin);
        find_finished(syncer, host.start, bounds->start[bound], 0);
        link_found(syncer, begin, AFTER_STEP);
    }
    if (is_on_host || step == NO_ROW || !tie_to_next_item(builder, begin))
        add_link(builder, steps->count ? steps->end[steps->count - 1] : builder->origin, begin, AFTER_STEP);

    add_link(builder, begin, end, AFTER_STEP);
    int64_t host_end = is_on_host ? host.end : step == NO_ROW ? end_of_operators(builder) : INT64_MIN;
    if (host_end >= builder->window.start)
        link_to_program(builder, MIN(host_end, bounds->end[bound]), end);
    int64_t finished = find_finished(syncer, host.end, bounds->end[bound], 0);
    link_found(syncer, end, AFTER_STEP);
    if (!is_on_host && step != NO_ROW && finished < bounds->end[bound] - SAME_MOMENT)
        tie_to_next_item(builder, end);
    bool has_pause = follows_pause(profile, bound);
    graph_step_add(steps,
                   (struct graph_step_row){bounds->number[bound], begin, end, is_counted_bound(profile, bound),
                                           is_whole_bound(profile, bound),
                                           steps->count && (has_pause || takes_over(profile, bound)), has_pause});
}

void link_syncs(struct builder *builder)
{
    struct syncer syncer = {builder, .found = ALLOCATE(builder->profile->memory, row_id, builder->item_count + 1)};
    infer_waits(&syncer, !link_sync_calls(&syncer));
    syncer.finished = 0;
    for (row_id bound = builder->first_bound; bound < builder->end_bound; bound++)
        if (builder->profile->step_bound->start[bound] < builder->profile->step_bound->end[bound])
            add_step(&syncer, bound);
    memory_free(builder->profile->memory, syncer.found);
}
