/*
 * Makes one task of what the trace or task_time says of it and of its row in the kernel table.
 *
 * The trace has every task and its launch; the table has only kernels, with their types, shapes and counters. They
 * share no key at every level, so a row goes to the nearest free task that starts within a µs of it, on its device, and
 * has its name, its ids or its exact times. For example, the row MatMul at 100.25 takes the task MatMul at 100.2 and
 * not the EVENT_WAIT at 100.25. A row without a task becomes one, as all do where there is only the table.
 */
#include "analyse/input/vendor_text/join.h"
#include "analyse/model/sort.h"

#include <ctype.h>
#include <stdlib.h>

/* More tasks than this never start within the tolerance of each other. */
#define MOST_CANDIDATES 128
#define ROUNDING_NS 2

static const struct enumerator KINDS_BY_TYPE[] = {{TASK_AICORE, "AI_CORE"},
                                                  {TASK_AIVEC, "AI_VECTOR_CORE"},
                                                  {TASK_MIX_AIC, "MIX_AIC"},
                                                  {TASK_MIX_AIV, "MIX_AIV"},
                                                  {TASK_AICPU, "AI_CPU"},
                                                  {TASK_AICORE, "AIC"},
                                                  {TASK_AIVEC, "AIV"},
                                                  {TASK_AIVEC, "AIV_SQE"},
                                                  {TASK_OTHER_KERNEL, "DSA"},
                                                  {TASK_OTHER_KERNEL, "DSA_SQE"},
                                                  {TASK_OTHER_KERNEL, "DVPP"},
                                                  {TASK_OTHER_KERNEL, "FUSION"},
                                                  {0}};

bool is_communication_core(const char *core)
{
    return text_equal(core, "COMMUNICATION") || text_equal(core, "HCCL");
}

bool lists_collective(const struct profile *profile, row_id row)
{
    const struct text_kernel_table *rows = profile->text_kernel;
    const char *name = text_of(profile, rows->name[row]);
    if (ends_with(name, "AivKernel") || ends_with(name, "AicpuKernel"))
        return false;
    return is_communication_core(text_of(profile, rows->core[row])) ||
           (rows->task[row] == NO_ID && starts_with(name, "hcom_"));
}

/* The runtime names its own tasks in capitals, or after their type. */
static bool is_kernel_name(const char *name, const char *type)
{
    bool has_small_letter = false;
    for (const char *at = name; *at && !has_small_letter; at++)
        has_small_letter = islower((uint8_t)*at);
    return has_small_letter && !text_equal(name, type) && !strchr(name, ' ') && !starts_with(name, "hcom_");
}

static uint8_t kind_of(const char *name, const char *type)
{
    uint32_t kind = enumerator_value(TASK_KINDS, text_equal(name, "MEMCPY_ASYNC") ? name : type, TASK_OTHER);
    kind = enumerator_value(KINDS_BY_TYPE, type, kind);
    bool is_vague = !*type || text_equal(type, "Other") || text_equal(type, "N/A") || text_equal(type, "UNKNOWN") ||
                    kind == TASK_FFTS_PLUS || kind == TASK_STARS_COMMON || is_communication_core(type);
    if ((kind == TASK_OTHER && starts_with(type, "KERNEL_")) || (is_vague && is_kernel_name(name, type)))
        return TASK_OTHER_KERNEL;
    return (uint8_t)kind;
}

static uint8_t roles_of(const char *name, const char *core)
{
    bool communicates = ends_with(name, "AivKernel") || ends_with(name, "AicpuKernel") || is_communication_core(core) ||
                        starts_with(name, "hcom_");
    return KERNEL_LISTED | (communicates ? 0 : KERNEL_COMPUTES) | (text_equal(core, "AI_CORE") ? KERNEL_ON_CUBE : 0);
}

static bool may_be_same(const struct profile *profile, row_id row, row_id task)
{
    const struct text_kernel_table *rows = profile->text_kernel;
    const struct text_task_table *tasks = profile->text_task;
    return rows->device[row] == tasks->device[task] &&
           (rows->name[row] == tasks->name[task] ||
            (rows->task[row] == tasks->task[task] && rows->stream[row] == tasks->stream[task]) ||
            (rows->start[row] == tasks->start[task] &&
             llabs(tasks->end[task] - tasks->start[task] - rows->duration[row]) <= ROUNDING_NS));
}

static int64_t distance(const struct profile *profile, row_id row, row_id task)
{
    const struct text_kernel_table *rows = profile->text_kernel;
    const struct text_task_table *tasks = profile->text_task;
    return llabs(tasks->start[task] - rows->start[row]) +
           llabs(tasks->end[task] - tasks->start[task] - rows->duration[row]);
}

/* Returns how many rows found a task. Both tables are by start. */
static size_t match_rows(const struct profile *profile, row_id *row_of_task, bool *is_matched)
{
    const struct text_kernel_table *rows = profile->text_kernel;
    const struct text_task_table *tasks = profile->text_task;
    size_t matches = 0;
    for (row_id row = 0, first = 0; row < rows->count && rows->start[row] != NO_INTEGER; row++) {
        while (first < tasks->count &&
               (tasks->start[first] < rows->start[row] - TIME_TOLERANCE || row_of_task[first] != NO_ROW))
            first++;
        row_id best = NO_ROW;
        for (row_id task = first; task < tasks->count && task - first < MOST_CANDIDATES &&
                                  tasks->start[task] <= rows->start[row] + TIME_TOLERANCE;
             task++)
            if (row_of_task[task] == NO_ROW && may_be_same(profile, row, task) &&
                (best == NO_ROW || distance(profile, row, task) < distance(profile, row, best)))
                best = task;
        if (best == NO_ROW || lists_collective(profile, row))
            continue;
        row_of_task[best] = row;
        is_matched[row] = true;
        matches++;
    }
    return matches;
}

struct task_maker {
    struct profile *profile;
    struct key_map kinds, roles; /* by a name with a type, and with a core */
    row_id *metrics;             /* by the tasks' global_task */
};

static void add_text_kernel(struct task_maker *maker, struct task_row *task, struct kernel_row kernel)
{
    struct profile *profile = maker->profile;
    uint32_t *roles = key_map_at(&maker->roles, key_of_pair(kernel.name, kernel.core));
    if (*roles == KEY_ABSENT)
        *roles = roles_of(text_of(profile, kernel.name), text_of(profile, kernel.core));
    kernel.roles = (uint8_t)*roles;
    kernel.global_task = task->global_task;
    kernel.is_stored = true;
    task->kernel = kernel_add(profile->kernel, kernel);
    task->name = kernel.name;
    task->kind = MIN(task->kind, TASK_OTHER_KERNEL);
    task->core = task->trace_type = kernel.core == NO_STRING ? task->type : kernel.core;
}

/* `row` is the task's in the kernel table, or NO_ROW. */
static void add_joined_task(struct task_maker *maker, struct task_row task, row_id row)
{
    struct profile *profile = maker->profile;
    const struct text_kernel_table *rows = profile->text_kernel;
    uint32_t *kind = key_map_at(&maker->kinds, key_of_pair(task.name, task.type));
    if (*kind == KEY_ABSENT)
        *kind = kind_of(text_of(profile, task.name), text_of(profile, task.type));
    task.kind = (uint8_t)*kind;
    task.global_task = profile->task->count;
    task.launch = task.kernel = NO_ROW;
    task.core = task.trace_type = task.type;
    task.in_trace = task.in_task_time = true;
    maker->metrics[task.global_task] = row == NO_ROW ? NO_ROW : rows->metrics[row];
    if (row != NO_ROW) {
        task.model = task.model == NO_ID ? rows->model[row] : task.model;
        add_text_kernel(maker, &task,
                        (struct kernel_row){.name = rows->name[row],
                                            .type = rows->type[row],
                                            .core = rows->core[row],
                                            .state = rows->state[row],
                                            .hf32 = rows->hf32[row],
                                            .model = task.model,
                                            .blocks = rows->blocks[row],
                                            .mix_blocks = rows->mix_blocks[row],
                                            .tensors = rows->tensors[row]});
    } else if (task.kind <= TASK_OTHER_KERNEL && task.name != task.type) {
        bool names_core = !starts_with(text_of(profile, task.type), "KERNEL_") && task.kind != TASK_OTHER_KERNEL;
        add_text_kernel(maker, &task,
                        (struct kernel_row){.name = task.name,
                                            .core = names_core || is_communication_core(text_of(profile, task.type))
                                                        ? task.type
                                                        : NO_STRING,
                                            .model = task.model,
                                            .tensors = NO_ROW});
    }
    if (task.kind == TASK_COPY)
        task.type = task.core = task.name;
    task_add(profile->task, task);
}

/* The exports of neighbouring iterations both hold what lies on their border. */
static bool repeats_earlier(const struct text_task_table *tasks, row_id task)
{
    for (row_id other = task; other-- && task - other < MOST_CANDIDATES && tasks->start[other] == tasks->start[task];)
        if (tasks->end[other] == tasks->end[task] && tasks->device[other] == tasks->device[task] &&
            tasks->stream[other] == tasks->stream[task] && tasks->task[other] == tasks->task[task] &&
            tasks->context[other] == tasks->context[task] && tasks->name[other] == tasks->name[task])
            return true;
    return false;
}

static void add_logged_task(struct task_maker *maker, row_id task, row_id row)
{
    struct profile *profile = maker->profile;
    const struct text_task_table *tasks = profile->text_task;
    int64_t bytes = tasks->bytes[task], duration = tasks->end[task] - tasks->start[task];
    row_id copy = bytes < 0
                      ? NO_ROW
                      : copy_add(profile->copy, (struct copy_row){profile->task->count, bytes, tasks->direction[task],
                                                                  duration ? (double)bytes / (double)duration : 0});
    add_joined_task(maker,
                    (struct task_row){.start = tasks->start[task],
                                      .end = tasks->end[task],
                                      .device = tasks->device[task],
                                      .stream = tasks->stream[task],
                                      .lane = tasks->lane[task],
                                      .task = tasks->task[task],
                                      .context = tasks->context[task],
                                      .batch = tasks->batch[task],
                                      .model = tasks->model[task],
                                      .call = tasks->call[task],
                                      .copy = copy,
                                      .type = tasks->type[task],
                                      .name = tasks->name[task]},
                    row);
}

static void add_listed_kernel(struct task_maker *maker, row_id row)
{
    const struct text_kernel_table *rows = maker->profile->text_kernel;
    uint32_t stream = rows->stream[row] == NO_ID ? 0 : rows->stream[row];
    add_joined_task(maker,
                    (struct task_row){.start = rows->start[row],
                                      .end = rows->start[row] + rows->duration[row],
                                      .device = rows->device[row],
                                      .stream = stream,
                                      .lane = stream,
                                      .task = rows->task[row] == NO_ID ? 0 : rows->task[row],
                                      .context = rows->context[row],
                                      .model = rows->model[row],
                                      .call = NO_ROW,
                                      .copy = NO_ROW,
                                      .type = rows->core[row],
                                      .name = rows->name[row]},
                    row);
}

static void attach_metrics(const struct task_maker *maker)
{
    struct profile *profile = maker->profile;
    const struct text_metric_value_table *values = profile->text_metric_value;
    if (!values->count)
        return;
    table_resize(&profile->task_metrics->any, profile->task->count);
    table_reserve(&profile->metric_value->any, values->count);
    for (row_id task = 0; task < profile->task->count; task++) {
        row_id first = maker->metrics[profile->task->global_task[task]];
        profile->task_metrics->first[task] = first == NO_ROW ? NO_ROW : profile->metric_value->count;
        for (row_id metric = 0; first != NO_ROW && metric < profile->metric->count; metric++)
            metric_value_add(profile->metric_value, (struct metric_value_row){values->value[first + metric]});
    }
}

void join_text_tasks(struct profile *profile)
{
    struct memory *memory = profile->memory;
    const struct text_kernel_table *rows = profile->text_kernel;
    const struct text_task_table *tasks = profile->text_task;
    struct task_maker maker = {
        profile, {.memory = memory}, {.memory = memory}, ALLOCATE(memory, row_id, (size_t)tasks->count + rows->count)};
    row_id *row_of_task = no_rows(memory, tasks->count);
    bool *is_matched = ALLOCATE(memory, bool, rows->count);
    size_t matches = match_rows(profile, row_of_task, is_matched);
    table_reserve(&profile->task->any, (size_t)tasks->count + rows->count - matches);
    for (row_id task = 0; task < tasks->count; task++)
        if (row_of_task[task] != NO_ROW || !repeats_earlier(tasks, task))
            add_logged_task(&maker, task, row_of_task[task]);
    bool has_times = rows->count && rows->start[0] != NO_INTEGER,
         is_foreign = has_times && !matches && profile->kernel->count;
    problems_raise(profile->problem_log, PROBLEM_foreign_kernel_table, is_foreign, NULL);
    for (row_id row = 0; has_times && !is_foreign && row < rows->count; row++)
        if (!is_matched[row] && !lists_collective(profile, row))
            add_listed_kernel(&maker, row);
    table_sort(&profile->task->any, profile->task->start);
    attach_metrics(&maker);
    key_map_free(&maker.kinds);
    key_map_free(&maker.roles);
    memory_free(memory, maker.metrics);
    memory_free(memory, row_of_task);
    memory_free(memory, is_matched);
}
