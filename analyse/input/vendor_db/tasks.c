/* TASK of the vendor's database, with the kernels and copies that describe its rows. */
#include "analyse/input/vendor_db/loader.h"
#include "analyse/model/sort.h"
#include "schemas/enumerations.h"

struct task_loader {
    struct profile *profile;
    struct loader loader;
    struct key_map kernels, copies; /* by global task */
    struct key_map calls, markers;  /* by connection */
    struct key_map kinds;           /* by type */
};

static row_id tensors_of(struct task_loader *state, struct byte_map *known, int column)
{
    const struct loader *loader = &state->loader;
    struct tensors_row row = {loaded_string(loader, column),     loaded_string(loader, column + 1),
                              loaded_string(loader, column + 2), loaded_string(loader, column + 3),
                              loaded_string(loader, column + 4), loaded_string(loader, column + 5)};
    if (row.input_shapes == NO_STRING && row.output_shapes == NO_STRING)
        return NO_ROW;
    struct byte_entry *entry = byte_map_at(known, &row, sizeof row);
    if (entry->value == KEY_ABSENT)
        entry->value = tensors_add(state->profile->tensors, row);
    return entry->value;
}

static uint8_t kernel_roles(const char *name, const char *core)
{
    bool on_vector_core = ends_with(name, "AivKernel"), communicates = on_vector_core || ends_with(name, "AicpuKernel");
    bool is_hidden = text_equal(core, "WRITE_BACK") || text_equal(core, "INVALID") || text_equal(core, "HCCL_AI_CPU") ||
                     ((text_equal(core, "COMMUNICATION") || text_equal(core, "HCCL")) && !on_vector_core);
    return (is_hidden ? 0 : KERNEL_LISTED) | (communicates ? 0 : KERNEL_COMPUTES) |
           (text_equal(core, "AI_CORE") ? KERNEL_ON_CUBE : 0);
}

static void load_kernels(struct task_loader *state)
{
    struct profile *profile = state->profile;
    struct loader *loader = &state->loader;
    struct byte_map tensors = byte_map_empty(profile->memory);
    loader_open(loader, "COMPUTE_TASK_INFO",
                "globalTaskId name opType taskType opState hf32Eligible attrInfo blockNum|blockDim "
                "mixBlockNum|mixBlockDim inputShapes inputDataTypes inputFormats outputShapes outputDataTypes "
                "outputFormats");
    while (loader_next(loader)) {
        struct kernel_row kernel = {.global_task = loaded_id(loader, 0, NO_ID),
                                    .name = loaded_string(loader, 1),
                                    .type = loaded_string(loader, 2),
                                    .core = loaded_string(loader, 3),
                                    .state = loaded_string(loader, 4),
                                    .hf32 = loaded_string(loader, 5),
                                    .attributes = loaded_string(loader, 6),
                                    .model = NO_ID,
                                    .blocks = loaded_id(loader, 7, 0),
                                    .mix_blocks = loaded_id(loader, 8, 0),
                                    .tensors = tensors_of(state, &tensors, 9),
                                    .is_stored = true};
        kernel.roles = kernel_roles(text_of(profile, kernel.name), text_of(profile, kernel.core));
        *key_map_at(&state->kernels, kernel.global_task) = kernel_add(profile->kernel, kernel);
    }
    byte_map_free(&tensors);
}

static void load_copies(struct task_loader *state)
{
    struct loader *loader = &state->loader;
    loader_open(loader, "MEMCPY_INFO", "globalTaskId size memcpyOperation");
    while (loader_next(loader)) {
        struct copy_row copy = {loaded_id(loader, 0, NO_ID), loaded_integer(loader, 1, 0),
                                loaded_id(loader, 2, OTHER_COPY_DIRECTION), 0};
        *key_map_at(&state->copies, copy.global_task) = copy_add(state->profile->copy, copy);
    }
}

static uint8_t kind_of(struct task_loader *state, string_id type)
{
    uint32_t *kind = key_map_at(&state->kinds, type);
    if (*kind == KEY_ABSENT) {
        const char *name = text_of(state->profile, type);
        *kind = starts_with(name, "KERNEL_") ? TASK_OTHER_KERNEL : TASK_OTHER;
        for (const struct enumerator *known = TASK_KINDS; known->name; known++)
            *kind = text_equal(known->name, name) ? known->value : *kind;
    }
    return (uint8_t)*kind;
}

static void describe_task(struct task_loader *state, struct task_row *task)
{
    struct profile *profile = state->profile;
    task->kind = kind_of(state, task->type);
    task->kernel = key_map_get(&state->kernels, task->global_task);
    task->copy = key_map_get(&state->copies, task->global_task);
    task->name = task->core = task->type;
    if (task->kernel != NO_ROW) {
        task->name = profile->kernel->name[task->kernel];
        task->core = profile->kernel->core[task->kernel] ? profile->kernel->core[task->kernel] : task->type;
        profile->kernel->model[task->kernel] = task->model;
    }
    task->trace_type = task->core;
    if (task->copy != NO_ROW && task->end > task->start)
        profile->copy->bandwidth[task->copy] =
            (double)profile->copy->bytes[task->copy] / (double)(task->end - task->start);
}

static void add_db_task(struct task_loader *state, string_id marker_type)
{
    const struct loader *loader = &state->loader;
    struct profile *profile = state->profile;
    int64_t connection = loaded_integer(loader, 3, -1);
    struct task_row task = {.device = loaded_device(loader, 2),
                            .call = key_map_get(&state->calls, (uint64_t)connection),
                            .global_task = loaded_id(loader, 4, NO_ID),
                            .type = loaded_string(loader, 5),
                            .context = loaded_id(loader, 6, NO_ID),
                            .stream = loaded_id(loader, 7, 0),
                            .lane = loaded_id(loader, 7, 0),
                            .task = loaded_id(loader, 8, 0),
                            .model = loaded_id(loader, 9, NO_ID),
                            .launch = NO_ROW};
    if (!loaded_span(&state->loader, 0, &task.start, &task.end))
        return;
    if (task.type != marker_type) {
        describe_task(state, &task);
        task_add(profile->task, task);
        return;
    }
    row_id marker = key_map_get(&state->markers, (uint64_t)connection);
    device_marker_add(profile->device_marker,
                      (struct device_marker_row){task.start, task.end, task.device, task.stream, task.task, task.model,
                                                 task.global_task, connection,
                                                 marker == NO_ROW ? NO_STRING : profile->marker->message[marker]});
}

static uint64_t launch_key(const struct task_table *tasks, row_id task)
{
    return hash_mix(key_of_pair(tasks->device[task], tasks->stream[task]),
                    key_of_pair(tasks->task[task], tasks->call[task]));
}

/* The database has a row for a task of contexts, and one for each context. It names the first by its device type. */
static void mark_outer_tasks(struct profile *profile)
{
    struct task_table *tasks = profile->task;
    struct key_map with_contexts = {.memory = profile->memory}, runs = with_contexts;
    for (row_id task = 0; task < tasks->count; task++)
        if (tasks->context[task] != NO_ID)
            *key_map_at(&with_contexts, launch_key(tasks, task)) = 0;
    for (row_id task = 0; task < tasks->count; task++) {
        bool has_contexts = key_map_get(&with_contexts, launch_key(tasks, task)) != KEY_ABSENT;
        tasks->in_trace[task] = tasks->in_task_time[task] = !has_contexts || tasks->context[task] != NO_ID;
        if (has_contexts && tasks->kind[task] == TASK_OTHER)
            tasks->kind[task] = TASK_FFTS_PLUS;
        if (tasks->model[task] != NO_ID)
            tasks->replay[task] = ++*key_map_at(&runs, tasks->global_task[task]);
    }
    key_map_free(&with_contexts);
    key_map_free(&runs);
}

void decode_db_tasks(const struct capture *capture, struct profile *profile)
{
    struct key_map empty = {.memory = profile->memory};
    struct task_loader state = {
        profile, loader_for(capture, profile), empty, empty, calls_by_connection(profile), empty, empty};
    for (row_id marker = 0; marker < profile->marker->count; marker++)
        *key_map_at(&state.markers, (uint64_t)profile->marker->connection[marker]) = marker;
    load_kernels(&state);
    load_copies(&state);
    string_id marker_type = intern(profile, "MsTx");
    loader_open(&state.loader, "TASK",
                "startNs endNs deviceId connectionId globalTaskId taskType contextId streamId taskId modelId");
    while (loader_next(&state.loader))
        add_db_task(&state, marker_type);
    loader_free(&state.loader);
    struct key_map *maps[] = {&state.kernels, &state.copies, &state.calls, &state.markers, &state.kinds};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        key_map_free(maps[i]);
    table_sort(&profile->task->any, profile->task->start);
    table_sort(&profile->device_marker->any, profile->device_marker->start);
    mark_outer_tasks(profile);
}
