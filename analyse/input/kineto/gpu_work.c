/*
 * Puts a GPU's activity into the model. A correlation id leads from work to the call that launched it, and that call's
 * thread and time to the operator. A kernel of NCCL is a collective; what it does not say of itself, as in releases
 * before PyTorch 2.2, the operators around its launch may:
 *
 *     record_param_comms {"Collective name": "allreduce", "Group size": 8, ...}
 *         nccl:all_reduce
 *             cudaLaunchKernel {"correlation": 7}   ->   ncclDevKernel_Generic {"correlation": 7}
 */
#include "analyse/input/kineto/categories.h"
#include "analyse/input/kineto/gpu_names.h"
#include "analyse/model/group_hash.h"
#include "analyse/model/nesting.h"
#include "analyse/model/passes.h"

#include <inttypes.h>

#define MOST_OPERATORS_AROUND 4

struct joiner {
    struct profile *profile;
    struct key_map calls;        /* by correlation */
    struct key_map types;        /* by a kernel's name; NO_STRING for a collective's */
    struct key_map notes;        /* by thread and start */
    struct key_map stream_sizes; /* how many tasks each has had */
    struct key_map groups, group_sizes;
    struct key_map collective_streams;
    row_id *operators; /* around each call */
    string_id gpu, communication, copy;
};

static row_id api_of(struct profile *profile, struct key_map *apis, string_id name, bool launches_kernel)
{
    row_id *api = key_map_at(apis, key_of_pair(launches_kernel, name));
    if (*api == NO_ROW)
        *api = api_add(profile->api, (struct api_row){.level = launches_kernel ? LEVEL_NODE : LEVEL_RUNTIME,
                                                      .level_name = intern(profile, "runtime"),
                                                      .name = name,
                                                      .label = name,
                                                      .mode = name,
                                                      .roles = launches_kernel ? API_LAUNCH : 0});
    return *api;
}

static void add_calls(struct joiner *joiner)
{
    struct profile *profile = joiner->profile;
    const struct gpu_activity_table *rows = profile->gpu_activity;
    struct key_map apis = {.memory = profile->memory}, kernels = apis;
    for (row_id row = 0; row < rows->count; row++)
        if (rows->kind[row] == CATEGORY_KERNEL && rows->correlation[row])
            *key_map_at(&kernels, (uint64_t)rows->correlation[row]) = row;
    for (row_id row = 0; row < rows->count; row++) {
        if (rows->kind[row] != CATEGORY_CALL)
            continue;
        uint64_t correlation = (uint64_t)rows->correlation[row];
        row_id *first = key_map_at(&joiner->calls, correlation);
        bool launches_kernel = *first == NO_ROW && key_map_get(&kernels, correlation) != KEY_ABSENT;
        row_id call =
            call_add(profile->call, (struct call_row){.start = rows->start[row],
                                                      .end = rows->end[row],
                                                      .thread = rows->lane[row],
                                                      .api = api_of(profile, &apis, rows->name[row], launches_kernel),
                                                      .connection = profile->call->count + 1,
                                                      .in_session = true});
        if (correlation && *first == NO_ROW)
            *first = call;
    }
    key_map_free(&apis);
    key_map_free(&kernels);
}

static row_id *operators_around_calls(const struct profile *profile)
{
    const struct op_table *ops = profile->op;
    const struct call_table *calls = profile->call;
    struct span_cursor cursor = span_cursor_for(
        profile->memory, (struct spans){ops->start, ops->end, ops->thread, NULL, ops->count}, profile->op_node->parent);
    row_id *around = ALLOCATE(profile->memory, row_id, calls->count);
    for (row_id call = 0; call < calls->count; call++)
        around[call] = span_cursor_find(&cursor, calls->thread[call], calls->start[call], calls->start[call] + 1);
    span_cursor_free(&cursor);
    return around;
}

/* NO_STRING for a collective's kernel. */
static string_id type_of(struct joiner *joiner, string_id name)
{
    string_id *type = key_map_at(&joiner->types, name);
    const char *text = text_of(joiner->profile, name);
    if (*type == KEY_ABSENT)
        *type = is_collective_kernel(text) ? NO_STRING : gpu_kernel_type(joiner->profile, text);
    return *type;
}

static bool communicates(struct joiner *joiner, row_id row)
{
    const struct gpu_activity_table *rows = joiner->profile->gpu_activity;
    return rows->kind[row] == CATEGORY_KERNEL && type_of(joiner, rows->name[row]) == NO_STRING;
}

/* Sets `kind`, unless nothing names one. */
static row_id note_of(const struct joiner *joiner, row_id row, row_id call, const char **kind)
{
    const struct profile *profile = joiner->profile;
    const struct op_table *ops = profile->op;
    row_id note = profile->gpu_activity->note[row], op = call == NO_ROW ? NO_ROW : joiner->operators[call];
    const char *by_range = NULL;
    for (size_t i = 0; i < MOST_OPERATORS_AROUND && op != NO_ROW; i++, op = profile->op_node->parent[op]) {
        if (note == NO_ROW)
            note = key_map_get(&joiner->notes, hash_mix(ops->thread[op], (uint64_t)ops->start[op]));
        if (!by_range && starts_with(text_of(profile, ops->name[op]), "nccl:"))
            by_range = collective_kind(text_of(profile, ops->name[op]));
    }
    const char *by_note =
        note == NO_ROW ? NULL : collective_kind(text_of(profile, profile->collective_note->name[note]));
    const char *by_kernel = collective_kind(text_of(profile, profile->gpu_activity->name[row]));
    *kind = by_note ? by_note : by_range ? by_range : by_kernel ? by_kernel : *kind;
    return note;
}

/* Each group has a stream of its own. So of several, an unnamed one cannot be taken for another rank's. */
static void name_group(const struct joiner *joiner, uint32_t stream, struct collective_row *run)
{
    const struct profile *profile = joiner->profile;
    if (run->group != NO_STRING) {
        run->group_hash = hash_of_group(profile, text_of(profile, run->group));
    } else if (joiner->collective_streams.count > 1) {
        run->group = run->group_hash = strings_printf(profile->strings, "stream %" PRIu32 " of rank %" PRId64, stream,
                                                      MAX(profile->facts->rank, 0));
    } else {
        run->group_hash = intern(profile, "N/A");
    }
}

static void add_collective(struct joiner *joiner, row_id row, row_id call)
{
    struct profile *profile = joiner->profile;
    const struct gpu_activity_table *rows = profile->gpu_activity;
    const struct collective_note_table *notes = profile->collective_note;
    const char *kind = "collective";
    row_id note = note_of(joiner, row, call, &kind);
    struct collective_row run = {.start = rows->start[row],
                                 .end = rows->end[row],
                                 .device = rows->device[row],
                                 .type = strings_printf(profile->strings, "nccl_%s_", kind),
                                 .group = note == NO_ROW ? NO_STRING : notes->group[note],
                                 .call = call,
                                 .model = NO_ID,
                                 .relay = NO_INTEGER,
                                 .retry = NO_INTEGER,
                                 .data_type = note == NO_ROW ? HCCL_NOT_AVAILABLE : notes->data_type[note],
                                 .elements = note == NO_ROW ? -1 : notes->elements[note],
                                 .rank_count = note == NO_ROW ? 0 : notes->rank_count[note]};
    name_group(joiner, rows->lane[row], &run);
    /* Collectives on two streams may overlap, which those of one lane must not. */
    run.lane = key_map_number(&joiner->groups, hash_mix(key_of_pair(run.device, rows->lane[row]), run.group));
    if (run.lane == profile->collective_lane->count)
        collective_lane_add(profile->collective_lane,
                            (struct collective_lane_row){
                                run.device, run.lane,
                                run.group == NO_STRING ? intern(profile, "Communication")
                                                       : strings_printf(profile->strings, "Group %s Communication",
                                                                        text_of(profile, run.group))});
    run.name = strings_printf(profile->strings, "nccl_%s__%" PRIu32 "_%" PRIu32, kind, run.lane,
                              ++*key_map_at(&joiner->group_sizes, run.lane));
    collective_add(profile->collective, run);
}

static void describe_kernel(struct joiner *joiner, row_id row, struct task_row *task)
{
    const struct gpu_activity_table *rows = joiner->profile->gpu_activity;
    string_id type = type_of(joiner, task->name);
    task->kind = TASK_OTHER_KERNEL;
    task->type = task->core = task->trace_type = type == NO_STRING ? joiner->communication : joiner->gpu;
    task->binary = task->name;
    task->kernel = kernel_add(joiner->profile->kernel,
                              (struct kernel_row){.global_task = task->global_task,
                                                  .name = task->name,
                                                  .type = type == NO_STRING ? task->name : type,
                                                  .core = task->core,
                                                  .grid_size = rows->grid_size[row],
                                                  .block_size = rows->block_size[row],
                                                  .model = NO_ID,
                                                  .tensors = NO_ROW,
                                                  .roles = type == NO_STRING ? 0 : KERNEL_LISTED | KERNEL_COMPUTES,
                                                  .is_stored = true});
}

static void describe_copy(struct joiner *joiner, row_id row, struct task_row *task)
{
    int64_t bytes = joiner->profile->gpu_activity->bytes[row], duration = task->end - task->start;
    task->kind = TASK_COPY;
    task->type = task->core = task->trace_type = joiner->copy;
    task->copy = copy_add(
        joiner->profile->copy,
        (struct copy_row){.global_task = task->global_task,
                          .bytes = bytes,
                          .direction = copy_direction(text_of(joiner->profile, task->name)),
                          .bandwidth = bytes != NO_INTEGER && duration ? (double)bytes / (double)duration : NO_REAL});
}

static void add_work(struct joiner *joiner, row_id row)
{
    struct profile *profile = joiner->profile;
    const struct gpu_activity_table *rows = profile->gpu_activity;
    struct task_row task = {.start = rows->start[row],
                            .end = rows->end[row],
                            .device = rows->device[row],
                            .stream = rows->lane[row],
                            .lane = rows->lane[row],
                            .task =
                                ++*key_map_at(&joiner->stream_sizes, key_of_pair(rows->device[row], rows->lane[row])),
                            .context = NO_ID,
                            .model = NO_ID,
                            .global_task = profile->task->count,
                            .launch = NO_ROW,
                            .call = key_map_get(&joiner->calls, (uint64_t)rows->correlation[row]),
                            .kernel = NO_ROW,
                            .copy = NO_ROW,
                            .name = rows->name[row],
                            .in_trace = true,
                            .in_task_time = true};
    (rows->kind[row] == CATEGORY_KERNEL ? describe_kernel : describe_copy)(joiner, row, &task);
    /* The call launched the collective. With the task too, its operator would be charged twice. */
    if (communicates(joiner, row)) {
        add_collective(joiner, row, task.call);
        task.call = NO_ROW;
    }
    task_add(profile->task, task);
}

void link_gpu_activities(struct profile *profile)
{
    const struct gpu_activity_table *rows = profile->gpu_activity;
    const struct collective_note_table *notes = profile->collective_note;
    const struct key_map empty = {.memory = profile->memory};
    struct joiner joiner = {profile,
                            empty,
                            empty,
                            empty,
                            empty,
                            empty,
                            empty,
                            empty,
                            .gpu = intern(profile, "GPU"),
                            .communication = intern(profile, "COMMUNICATION"),
                            .copy = intern(profile, "MEMCPY_ASYNC")};
    add_calls(&joiner);
    joiner.operators = operators_around_calls(profile);
    for (row_id note = 0; note < notes->count; note++)
        *key_map_at(&joiner.notes, hash_mix(notes->thread[note], (uint64_t)notes->start[note])) = note;
    for (row_id row = 0; row < rows->count; row++)
        if (communicates(&joiner, row))
            key_map_number(&joiner.collective_streams, key_of_pair(rows->device[row], rows->lane[row]));
    for (row_id row = 0; row < rows->count; row++)
        if (is_gpu_work(rows->kind[row]))
            add_work(&joiner, row);

    struct key_map *maps[] = {&joiner.calls,
                              &joiner.types,
                              &joiner.notes,
                              &joiner.stream_sizes,
                              &joiner.groups,
                              &joiner.group_sizes,
                              &joiner.collective_streams};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        key_map_free(maps[i]);
    memory_free(profile->memory, joiner.operators);
}
