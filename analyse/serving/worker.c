/*
 * The batches that a profiled worker ran: as its steps, and with its device's time for each.
 *
 * No id reaches the device's records, so time joins them. The device works for a batch from the moment when the worker
 * begins it, or the batch before is done there, until the same moment of the next. With batches begun at 0 and 10, and
 * kernels launched at 2 and 12 that run 3-14 and 14-20, the batches have 0-14 and 14-20.
 */
#include "analyse/model/sort.h"
#include "analyse/rank/accounting.h"

/* The widest kind of span that the process writes around a batch. */
static enum service_row widest_name(const struct service_span_table *spans)
{
    static const enum service_row NAMES[] = {ROW_RUNNER_EXEC, ROW_MODEL_EXEC};
    for (size_t i = 0; spans->count && i < COUNT_OF(NAMES); i++)
        if (memchr(spans->name, (int)NAMES[i], spans->count))
            return NAMES[i];
    return ROW_FORWARD;
}

void serving_worker_batches(struct profile *profile)
{
    const struct service_span_table *spans = profile->service_span;
    const struct facts *facts = profile->facts;
    enum service_row name = widest_name(spans);
    for (row_id span = 0; span < spans->count; span++)
        if (spans->name[span] == name && spans->start[span] >= facts->start &&
            (facts->end == NO_INTEGER || spans->end[span] <= facts->end))
            worker_batch_add(profile->worker_batch,
                             (struct worker_batch_row){spans->start[span], spans->end[span], spans->thread[span],
                                                       profile->span_batch->batch[span]});
}

/* Sampling may follow the span. A launch much later is of something that was not recorded. */
static int64_t last_launch_of(const struct worker_batch_table *batches, row_id row)
{
    int64_t limit = batches->end[row] + (batches->end[row] - batches->start[row]);
    return row + 1 < batches->count ? MIN(limit, batches->start[row + 1]) : limit;
}

/* A step lasts until the next begins, unless the server may have had nothing to do in between. */
static int64_t end_of_step(const struct profile *profile, row_id row)
{
    const struct worker_batch_table *runs = profile->worker_batch;
    const struct served_batch_table *batches = profile->served_batch;
    if (row + 1 == runs->count)
        return runs->end[row];
    row_id batch = runs->batch[row], next = runs->batch[row + 1];
    bool has_waiting_decodes = batch != NO_ROW && next == batch + 1 && batches->class[next] & BATCH_DECODE;
    return has_waiting_decodes || last_launch_of(runs, row) == runs->start[row + 1] ? runs->start[row + 1]
                                                                                    : runs->end[row];
}

/* Steps have their batches' numbers, which all ranks agree on. Without the scheduler's records they count from 0. */
void serving_steps(struct profile *profile)
{
    static const enum step_class CLASSES[] = {[BATCH_OTHER] = CLASS_OTHER,
                                              [BATCH_PREFILL] = CLASS_PREFILL,
                                              [BATCH_DECODE] = CLASS_DECODE,
                                              [BATCH_MIXED] = CLASS_MIXED};
    const struct worker_batch_table *runs = profile->worker_batch;
    const struct served_batch_table *batches = profile->served_batch;
    bool has_batches = false;
    for (row_id row = 0; row < runs->count; row++)
        has_batches |= runs->batch[row] != NO_ROW;
    for (row_id row = 0; row < runs->count; row++) {
        row_id batch = runs->batch[row];
        if (has_batches && batch == NO_ROW)
            continue;
        struct host_step_row step = {strings_printf(profile->strings, "%u", has_batches ? batches->number[batch] : row),
                                     runs->start[row], end_of_step(profile, row), runs->thread[row],
                                     .source = STEP_SOURCE_SERVICE};
        if (has_batches) {
            step.class = (uint8_t)CLASSES[batches->class[batch]];
            step.tokens = (uint32_t)MIN(MAX(batches->tokens[batch], 0), INT32_MAX);
        }
        host_step_add(profile->host_step, step);
    }
}

static int64_t shift_of_task(const struct profile *profile, row_id task)
{
    return shift_of_device(profile, profile->task->device[task]).shift;
}

/* A wait for a peer is no work. Where the records do not tell it from a transfer, the whole collective counts. */
static struct intervals busy_time(const struct profile *profile)
{
    const struct task_table *tasks = profile->task;
    const struct collective_table *collectives = profile->collective;
    const struct task_role_table *roles = profile->task_role;
    struct intervals work = {.memory = profile->memory}, exchanges = work, waits = work;
    int64_t shift = tasks->count ? shift_of_task(profile, 0) : 0;
    for (row_id task = 0; task < tasks->count; task++) {
        if (roles->count && roles->is_peer_wait[task] && !roles->moves_payload[task])
            intervals_add(&waits, tasks->start[task] + shift, tasks->end[task] + shift);
        else if (task_computes(profile, task) || is_unnamed_kernel(profile, task) || tasks->kind[task] == TASK_COPY ||
                 (roles->count && roles->moves_payload[task]))
            intervals_add(&work, tasks->start[task] + shift, tasks->end[task] + shift);
    }
    row_id *order = rows_by_integer(profile->memory, collectives->start, collectives->count);
    for (row_id i = 0; i < collectives->count; i++)
        intervals_add(&exchanges, collectives->start[order[i]] + shift, collectives->end[order[i]] + shift);
    struct intervals transfers = intervals_without(&exchanges, &waits), busy = intervals_union(&work, &transfers);
    memory_free(profile->memory, order);
    intervals_free(&work);
    intervals_free(&exchanges);
    intervals_free(&waits);
    intervals_free(&transfers);
    return busy;
}

/* For each batch, when the device had finished what was launched for it. The caller frees them. */
static int64_t *find_reaches(const struct profile *profile)
{
    const struct worker_batch_table *batches = profile->worker_batch;
    const struct task_table *tasks = profile->task;
    int64_t *reaches = ALLOCATE(profile->memory, int64_t, batches->count);
    for (row_id task = 0; task < tasks->count; task++) {
        /* A graph's tasks have the launch of its capture. */
        if (tasks->call[task] == NO_ROW || tasks->model[task] != NO_ID || !task_computes(profile, task))
            continue;
        int64_t launched = profile->call->start[tasks->call[task]];
        size_t begun = count_at_most(batches->start, batches->count, launched);
        if (begun && launched < last_launch_of(batches, (row_id)begun - 1))
            reaches[begun - 1] = MAX(reaches[begun - 1], tasks->end[task] + shift_of_task(profile, task));
    }
    return reaches;
}

/* `next` moves on with the stretches, which come in order. */
static int64_t overlap(const struct intervals *set, size_t *next, struct interval stretch)
{
    int64_t length = 0;
    while (*next < set->count && set->items[*next].end <= stretch.start)
        ++*next;
    for (size_t i = *next; i < set->count && set->items[i].start < stretch.end; i++)
        length += MIN(set->items[i].end, stretch.end) - MAX(set->items[i].start, stretch.start);
    return length;
}

void serving_device_times(struct profile *profile)
{
    const struct worker_batch_table *batches = profile->worker_batch;
    struct intervals busy = busy_time(profile), lost = {.memory = profile->memory};
    for (row_id row = 0; row < profile->lost_stretch->count; row++)
        intervals_add(&lost, profile->lost_stretch->start[row], profile->lost_stretch->end[row]);
    int64_t *reaches = find_reaches(profile), reached = 0;
    size_t next_busy = 0, next_lost = 0;
    for (row_id row = 0; row < batches->count; row++) {
        struct interval stretch = {MAX(batches->start[row], reached), 0};
        stretch.end = reached = MAX(stretch.start, MAX(last_launch_of(batches, row), reaches[row]));
        int64_t time = overlap(&busy, &next_busy, stretch);
        if (time && batches->batch[row] != NO_ROW && !overlap(&lost, &next_lost, stretch))
            batch_device_time_add(
                profile->batch_device_time,
                (struct batch_device_time_row){
                    profile->service_schedule->start[profile->served_batch->schedule[batches->batch[row]]], time});
    }
    memory_free(profile->memory, reaches);
    intervals_free(&busy);
    intervals_free(&lost);
}
