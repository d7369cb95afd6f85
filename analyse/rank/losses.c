/*
 * Finds when a device may have done work that the capture has lost, so that no step takes that time for idle.
 *
 * The damage says which records are lost, and the records that are left say where. A task log whose last slice is cut
 * loses all time behind its last task; a damaged list of launches loses the time of each task that nothing explains.
 * Gaps within the log are for the input to find, and come in the table task_gap.
 */
#include "analyse/base/files.h"
#include "analyse/base/json.h"
#include "analyse/model/sort.h"
#include "analyse/rank/accounting.h"

#define SECOND 1000000000

/* The first rule that fits a problem counts. NULL fits anything, and `file` is any part of the file's name. */
static const struct rule {
    const char *code, *file;
    unsigned losses;
} RULES[] = {
    {"lost_task_record", NULL, LOSS_TASKS},
    {"cut_gpu_trace", NULL, LOSS_LAST_TASKS},
    {"missing_host_data", NULL, LOSS_LAUNCHES},
    {"cut_task_table", NULL, LOSS_LAST_TASKS},
    {"cut_trace", NULL, LOSS_LAST_TASKS | LOSS_HOST_CAUSE},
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

static void lose(struct profile *profile, int64_t start, int64_t end)
{
    lost_stretch_add(profile->lost_stretch, (struct lost_stretch_row){start, MAX(end, start + 1)});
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
    const struct task_gap_table *gaps = profile->task_gap;
    for (row_id gap = 0; gap < gaps->count; gap++)
        if (losses & LOSS_TASKS || !gaps->needs_damage[gap])
            lose(profile, gaps->start[gap], gaps->end[gap]);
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
