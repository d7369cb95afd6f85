/* Gives each run on a device what the host knows of it. */
#include "analyse/input/cann/join/batches.h"
#include "analyse/input/cann/join/matching.h"
#include "analyse/model/passes.h"
#include "analyse/model/sort.h"
#include "analyse/model/task_key.h"

struct copy_share {
    int64_t bytes;
    uint32_t direction;
};

/* A large copy is split into tasks that share one record, with its thread and time. Returns one share for each track.
 */
static struct copy_share *share_copies(const struct profile *profile)
{
    const struct copy_info_table *copies = profile->copy_info;
    const struct task_issue_table *issues = profile->task_issue;
    if (!copies->count)
        return NULL;
    struct copy_share *shares = ALLOCATE(profile->memory, struct copy_share, issues->count);
    int64_t *shared = ALLOCATE(profile->memory, int64_t, copies->count);
    struct key_map rows = {.memory = profile->memory};
    for (row_id copy = 0; copy < copies->count; copy++)
        *key_map_at(&rows, hash_mix((uint64_t)copies->time[copy], copies->thread[copy])) = copy;
    for (row_id issue = 0; issue < issues->count; issue++) {
        shares[issue].direction = OTHER_COPY_DIRECTION;
        if (issues->kind[issue] != TASK_COPY)
            continue;
        row_id copy = key_map_get(&rows, hash_mix((uint64_t)issues->time[issue], issues->thread[issue]));
        if (copy == NO_ROW)
            continue;
        shares[issue] = (struct copy_share){MIN(copies->bytes[copy] - shared[copy], copies->most_per_task[copy]),
                                            copies->direction[copy]};
        shared[copy] += shares[issue].bytes;
    }
    key_map_free(&rows);
    memory_free(profile->memory, shared);
    return shares;
}

static void add_host_side(struct profile *profile, const struct copy_share *shares, struct task_row *task)
{
    const struct launch_table *launches = profile->launch;
    row_id issue = launches->issue[task->launch];
    string_id device_type = task->type;
    task->stream = profile->task_issue->stream[issue];
    task->model = launches->model[task->launch];
    task->call = launches->call[task->launch];
    task->kernel = launches->kernel[task->launch];
    task->kind = profile->task_issue->kind[issue];
    task->binary = profile->task_issue->kernel[issue];
    if (task->kind != TASK_FFTS_PLUS)
        task->type = task->core = task->name = profile->task_issue->type[issue];
    if (task->kernel != NO_ROW) {
        task->name = profile->kernel->name[task->kernel];
        if (profile->kernel->core[task->kernel] != NO_STRING)
            task->core = profile->kernel->core[task->kernel];
    }
    task->trace_type = task->kind == TASK_COPY ? device_type : task->core;
    if (task->kind == TASK_COPY && shares) {
        double duration = (double)(task->end - task->start);
        task->copy =
            copy_add(profile->copy, (struct copy_row){task->global_task, shares[issue].bytes, shares[issue].direction,
                                                      duration > 0 ? (double)shares[issue].bytes / duration : 0});
    }
}

static struct task_row device_side(const struct profile *profile, row_id span, uint32_t batch,
                                   const struct match *match)
{
    const struct task_log_span_table *spans = profile->task_log_span;
    int64_t key = spans->key[span];
    uint32_t context = key_context(key);
    return (struct task_row){.start = spans->start[span],
                             .end = spans->end[span],
                             .device = key_device(key),
                             .stream = key_stream(profile->facts, key),
                             .task = key_task(profile->facts, key),
                             .context = context,
                             .batch = batch,
                             .model = NO_ID,
                             .global_task = match->global_task,
                             .replay = match->replay,
                             .launch = match->launch,
                             .call = NO_ROW,
                             .kernel = NO_ROW,
                             .copy = NO_ROW,
                             .kind = TASK_OTHER,
                             .type = spans->type[span],
                             .core = spans->type[span],
                             .trace_type = spans->type[span],
                             .name = spans->type[span],
                             .in_trace = context != NO_ID || !match->has_contexts,
                             .in_task_time = context == 0 || !match->has_context_zero};
}

void link_tasks(struct profile *profile)
{
    struct memory *memory = profile->memory;
    const struct task_log_span_table *spans = profile->task_log_span;
    struct key_map lanes = {.memory = memory};
    for (row_id row = 0; row < profile->logic_stream->count; row++)
        *key_map_at(&lanes, profile->logic_stream->physical[row]) = profile->logic_stream->logical[row];
    uint32_t *batches =
        assign_batches(profile, FLIPS_OF_DEVICE, STREAM_EVENTS(profile->device_flip),
                       (struct stream_events){.time = spans->start, .count = spans->count, .key = spans->key});
    struct match *matches = match_spans(profile, batches);
    struct copy_share *shares = share_copies(profile);
    /* Where task ids have 32 bits, only the AI CPU knows the streams of the tasks that it issued. */
    const struct issued_task_table *issued = profile->issued_task;
    struct key_map issued_streams = {.memory = memory};
    for (row_id row = 0; has_wide_task_ids(profile->facts) && row < issued->count; row++)
        *key_map_at(&issued_streams, key_of_pair(issued->device[row], issued->task[row])) = issued->stream[row];

    table_reserve(&profile->task->any, spans->count);
    for (row_id span = 0; span < spans->count; span++) {
        struct task_row task = device_side(profile, span, batches[span], &matches[span]);
        if (matches[span].is_warm_up || task.end < device_session_start(profile->facts, task.device))
            continue;
        if (task.launch != NO_ROW)
            add_host_side(profile, shares, &task);
        else if (key_map_get(&issued_streams, key_of_pair(task.device, task.task)) != KEY_ABSENT)
            task.stream = key_map_get(&issued_streams, key_of_pair(task.device, task.task));
        uint32_t lane = key_map_get(&lanes, task.stream);
        task.lane = lane == KEY_ABSENT ? task.stream : lane;
        task_add(profile->task, task);
    }
    key_map_free(&lanes);
    key_map_free(&issued_streams);
    memory_free(memory, batches);
    memory_free(memory, matches);
    memory_free(memory, shares);
}
