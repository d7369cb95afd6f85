/* Gives each run on a device what the host knows of it. */
#include "analyse/base/workers.h"
#include "analyse/input/cann/join/batches.h"
#include "analyse/input/cann/join/matching.h"
#include "analyse/model/passes.h"
#include "analyse/model/sort.h"
#include "analyse/model/task_key.h"

#define CHUNK_TASKS ((size_t)16384)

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

static void add_host_side(const struct profile *profile, struct task_row *task)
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
}

static void add_copies(struct profile *profile)
{
    struct task_table *tasks = profile->task;
    struct copy_share *shares = share_copies(profile);
    for (row_id task = 0; shares && task < tasks->count; task++) {
        if (tasks->kind[task] != TASK_COPY)
            continue;
        struct copy_share share = shares[profile->launch->issue[tasks->launch[task]]];
        double duration = (double)(tasks->end[task] - tasks->start[task]);
        tasks->copy[task] =
            copy_add(profile->copy, (struct copy_row){tasks->global_task[task], share.bytes, share.direction,
                                                      duration > 0 ? (double)share.bytes / duration : 0});
    }
    memory_free(profile->memory, shares);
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

struct task_maker {
    const struct profile *profile;
    uint32_t *batches;
    struct match *matches;
    row_id *spans; /* by task */
    struct key_map lanes, issued_streams;
};

static void make_tasks(void *context, size_t chunk, struct buffer *unused)
{
    (void)unused;
    const struct task_maker *maker = context;
    const struct profile *profile = maker->profile;
    row_id first = (row_id)(chunk * CHUNK_TASKS), count = (row_id)MIN(profile->task->count - first, CHUNK_TASKS);
    struct task_table *part = (struct task_table *)table_window(&profile->task->any, first, count);
    for (const row_id *span = maker->spans + first; span < maker->spans + first + count; span++) {
        struct task_row task = device_side(profile, *span, maker->batches[*span], &maker->matches[*span]);
        if (task.launch != NO_ROW)
            add_host_side(profile, &task);
        else if (key_map_get(&maker->issued_streams, key_of_pair(task.device, task.task)) != KEY_ABSENT)
            task.stream = key_map_get(&maker->issued_streams, key_of_pair(task.device, task.task));
        uint32_t lane = key_map_get(&maker->lanes, task.stream);
        task.lane = lane == KEY_ABSENT ? task.stream : lane;
        task_add(part, task);
    }
    memory_free(profile->memory, part);
}

void link_tasks(struct profile *profile)
{
    struct memory *memory = profile->memory;
    const struct task_log_span_table *spans = profile->task_log_span;
    struct task_maker maker = {profile, .lanes = {.memory = memory}, .issued_streams = {.memory = memory}};
    for (row_id row = 0; row < profile->logic_stream->count; row++)
        *key_map_at(&maker.lanes, profile->logic_stream->physical[row]) = profile->logic_stream->logical[row];
    /* Where task ids have 32 bits, only the AI CPU knows the streams of the tasks that it issued. */
    const struct issued_task_table *issued = profile->issued_task;
    for (row_id row = 0; has_wide_task_ids(profile->facts) && row < issued->count; row++)
        *key_map_at(&maker.issued_streams, key_of_pair(issued->device[row], issued->task[row])) = issued->stream[row];
    maker.batches =
        assign_batches(profile, FLIPS_OF_DEVICE, STREAM_EVENTS(profile->device_flip),
                       (struct stream_events){.time = spans->start, .count = spans->count, .key = spans->key});
    maker.matches = match_spans(profile, maker.batches);
    maker.spans = RESERVE(memory, row_id, spans->count);
    size_t count = 0;
    for (row_id span = 0; span < spans->count; span++)
        if (!maker.matches[span].is_warm_up &&
            spans->end[span] >= device_session_start(profile->facts, key_device(spans->key[span])))
            maker.spans[count++] = span;

    table_set_count(&profile->task->any, count);
    workers_loop(profile->worker, memory,
                 &(struct chunk_loop){(count + CHUNK_TASKS - 1) / CHUNK_TASKS, make_tasks, NULL, &maker});
    add_copies(profile);
    key_map_free(&maker.lanes);
    key_map_free(&maker.issued_streams);
    memory_free(memory, maker.batches);
    memory_free(memory, maker.matches);
    memory_free(memory, maker.spans);
}
