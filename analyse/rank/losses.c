/*
 * Finds when a device may have done work that the capture has lost, so that no step takes that time for idle.
 *
 * The damage says which records are lost, and the records that are left say where. If launches 7 to 9 of a stream have
 * no task, they ran between the end of task 6 and the start of task 10, or at any later time if there is no task 10.
 */
#include "analyse/base/files.h"
#include "analyse/base/json.h"
#include "analyse/model/sort.h"
#include "analyse/rank/accounting.h"

/* Without known damage, launches that lack a task are a loss from this share of all launches on. */
#define SIGNIFICANT_SHARE 0.01
#define SECOND 1000000000

/* The first rule that fits a problem counts. NULL fits anything, and `file` is any part of the file's name. */
static const struct rule {
    const char *code, *file;
    unsigned losses;
} RULES[] = {
    {"lost_task_record", NULL, LOSS_TASKS},
    {"missing_host_data", NULL, LOSS_LAUNCHES},
    {"damaged_table", NULL, LOSS_ANYWHERE},
    {"missing_slice", "stars_soc.data", LOSS_TASKS | LOSS_FIRST_TASKS | LOSS_LAST_TASKS},
    {"missing_slice", "hwts.", LOSS_TASKS | LOSS_FIRST_TASKS | LOSS_LAST_TASKS},
    {NULL, "stars_soc.data", LOSS_TASKS | LOSS_LAST_TASKS},
    {NULL, "hwts.", LOSS_TASKS | LOSS_LAST_TASKS},
    {NULL, "ts_track.data", LOSS_TASKS | LOSS_LAUNCHES},
    {"unfinished_capture", "mspti.bin", LOSS_LAST_SECOND},
    {"cut_record", "mspti.bin", LOSS_LAST_SECOND},
    {NULL, "mspti.bin", LOSS_ANYWHERE},
    {NULL, "_start.log", LOSS_HOST_CAUSE},
    {NULL, "start_info", LOSS_HOST_CAUSE},
    {NULL, "api_event", LOSS_LAUNCHES},
    {NULL, "task_track", LOSS_LAUNCHES},
    {NULL, "node_basic_info", LOSS_LAUNCHES},
    {NULL, "context_id_info", LOSS_LAUNCHES},
    {NULL, "hccl_", LOSS_LAUNCHES},
    {NULL, "mc2_comm_info", LOSS_LAUNCHES},
    {NULL, "aicpu.data", LOSS_LAUNCHES},
    {NULL, "capture_", LOSS_LAUNCHES},
    {NULL, "expand_stream_spec", LOSS_LAUNCHES},
    {NULL, "_dic.", LOSS_LAUNCHES | LOSS_NAMES},
    {NULL, "torch.op_", LOSS_HOST_CAUSE},
    {NULL, "torch.python_", LOSS_HOST_CAUSE},
    {NULL, "torch.gc_record", LOSS_HOST_CAUSE},
    {NULL, "trace.json", LOSS_HOST_CAUSE},
    {NULL, "lpm", LOSS_FREQUENCY},
    {"missing_name", NULL, LOSS_LAUNCHES | LOSS_NAMES},
};

static unsigned losses_by(const json_t *problem)
{
    const char *code = json_text_at(problem, "code"), *name = path_name(json_text_at(problem, "file"));
    for (const struct rule *rule = RULES; rule < RULES + COUNT_OF(RULES); rule++)
        if ((!rule->code || text_equal(rule->code, code)) && (!rule->file || strstr(name, rule->file)))
            return rule->losses;
    return 0;
}

static unsigned known_losses(const struct profile *profile)
{
    json_t *problems = problems_list(profile->problem_log, true);
    unsigned losses = 0;
    for (size_t i = 0; i < json_array_size(problems); i++)
        losses |= losses_by(json_array_get(problems, i));
    json_decref(problems);
    return losses;
}

void rank_log_losses(struct profile *profile)
{
    const struct task_event_table *events = profile->task_event;
    for (row_id gap = 0; gap < profile->log_gap->count; gap++) {
        row_id next = profile->log_gap->event[gap];
        if (next && next < events->count)
            log_loss_add(profile->log_loss, (struct log_loss_row){MIN(events->time[next - 1], events->time[next]),
                                                                  MAX(events->time[next - 1], events->time[next]) + 1});
    }
}

static void lose(struct profile *profile, int64_t start, int64_t end)
{
    lost_stretch_add(profile->lost_stretch, (struct lost_stretch_row){start, MAX(end, start + 1)});
}

/* What is captured into a graph need never run. */
static bool must_run(const struct profile *profile, row_id launch)
{
    const struct launch_table *launches = profile->launch;
    return launches->kernel[launch] != NO_ROW && launches->model[launch] == NO_ID && launches->call[launch] != NO_ROW &&
           profile->call->in_session[launches->call[launch]];
}

struct stream_state {
    int64_t reached;
    row_id open; /* the stretch that the stream's next task ends, or NO_ROW */
};

static void lose_launches_without_task(struct profile *profile, bool is_damaged)
{
    const struct task_table *tasks = profile->task;
    const struct task_issue_table *issues = profile->task_issue;
    row_id *task_of = no_rows(profile->memory, profile->launch->count);
    struct key_map streams = {.memory = profile->memory}, devices = streams;
    for (row_id task = tasks->count; task--;) {
        if (tasks->launch[task] != NO_ROW)
            task_of[tasks->launch[task]] = task;
        if (task + 1 == tasks->count || tasks->device[task] != tasks->device[task + 1])
            *key_map_at(&devices, tasks->device[task]) = true;
    }
    size_t expected = 0, lacking = 0, capacity = 0;
    for (row_id launch = 0; launch < profile->launch->count; launch++) {
        expected += must_run(profile, launch);
        lacking += must_run(profile, launch) && task_of[launch] == NO_ROW;
    }
    bool is_loss = lacking && (is_damaged || (double)lacking >= SIGNIFICANT_SHARE * (double)expected);
    struct stream_state *states = NULL;
    for (row_id launch = 0; is_loss && launch < profile->launch->count; launch++) {
        row_id issue = profile->launch->issue[launch], task = task_of[launch];
        if (key_map_get(&devices, issues->device[issue]) == KEY_ABSENT)
            continue;
        size_t known = streams.count;
        size_t stream = key_map_number(&streams, key_of_pair(issues->device[issue], issues->stream[issue]));
        states = memory_grow(profile->memory, states, &capacity, stream + 1, sizeof *states);
        struct stream_state *state = &states[stream];
        if (stream == known)
            *state = (struct stream_state){0, NO_ROW};
        if (task != NO_ROW) {
            if (state->open != NO_ROW)
                profile->lost_stretch->end[state->open] =
                    MAX(tasks->start[task], profile->lost_stretch->start[state->open] + 1);
            *state = (struct stream_state){tasks->end[task], NO_ROW};
        } else if (state->open == NO_ROW && must_run(profile, launch)) {
            state->open = profile->lost_stretch->count;
            lose(profile, MAX(state->reached, issues->time[issue]), INT64_MAX);
        }
    }
    memory_free(profile->memory, states);
    memory_free(profile->memory, task_of);
    key_map_free(&streams);
    key_map_free(&devices);
}

/* These would be taken for something else, or for nothing. */
static void lose_unexplained_tasks(struct profile *profile)
{
    const struct task_table *tasks = profile->task;
    const struct collective_task_table *parts = profile->collective_task;
    bool *is_explained = ALLOCATE(profile->memory, bool, tasks->count);
    for (row_id task = 0; task < tasks->count; task++)
        is_explained[task] = !tasks->in_trace[task] || tasks->kind[task] == TASK_PROFILING_SWITCH ||
                             (tasks->call[task] != NO_ROW && tasks->kind[task] != TASK_FFTS_PLUS &&
                              (tasks->kind[task] > TASK_OTHER_KERNEL || tasks->kernel[task] != NO_ROW)) ||
                             tasks->kernel[task] != NO_ROW;
    for (row_id part = 0; part < parts->count; part++)
        is_explained[parts->task[part]] = parts->is_described[part] || has_trait(profile, TRAIT_CANN_LEVEL0);
    for (row_id task = 0; task < tasks->count; task++)
        if (!is_explained[task])
            lose(profile, tasks->start[task], tasks->end[task]);
    memory_free(profile->memory, is_explained);
}

void rank_losses(struct profile *profile)
{
    const struct task_table *tasks = profile->task;
    unsigned losses = known_losses(profile);
    loss_add(profile->loss, (struct loss_row){losses});
    if (!tasks->count)
        return;
    lose_launches_without_task(profile, losses & LOSS_TASKS);
    for (row_id row = 0; losses & LOSS_TASKS && row < profile->log_loss->count; row++)
        lose(profile, profile->log_loss->start[row], profile->log_loss->end[row]);
    if (losses & LOSS_FIRST_TASKS)
        lose(profile, INT64_MIN, tasks->start[0]);
    if (losses & (LOSS_LAST_TASKS | LOSS_LAST_SECOND))
        lose(profile, tasks->end[tasks->count - 1] - (losses & LOSS_LAST_SECOND ? SECOND : 0), INT64_MAX);
    if (losses & LOSS_LAUNCHES)
        lose_unexplained_tasks(profile);
    if (losses & LOSS_ANYWHERE)
        lose(profile, INT64_MIN, INT64_MAX);
    table_sort(&profile->lost_stretch->any, profile->lost_stretch->start);
}
