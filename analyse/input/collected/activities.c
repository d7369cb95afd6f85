/* mspti's calls, kernels and collectives. A correlation id leads from work to the call that launched it. */
#include "analyse/model/passes.h"

#include "analyse/model/sort.h"
#include "schemas/capture_mspti.h"
#include "schemas/enumerations.h"

struct joiner {
    struct profile *profile;
    struct key_map apis, kernel_types, groups, group_sizes, stream_sizes;
    struct sort_item *launches; /* calls, by correlation */
    size_t launch_count;
};

static row_id api_of(struct joiner *joiner, row_id activity)
{
    struct profile *profile = joiner->profile;
    unsigned kind = profile->activity->kind[activity];
    uint32_t level = kind == MSPTI_ACL_API ? LEVEL_ACL : kind == MSPTI_RUNTIME_API ? LEVEL_RUNTIME : LEVEL_NODE;
    string_id name = profile->activity->name[activity];
    row_id *api = key_map_at(&joiner->apis, key_of_pair(level, name));
    if (*api == NO_ROW)
        *api =
            api_add(profile->api, (struct api_row){.level = level,
                                                   .level_name = intern(profile, enumerator_name(API_LEVELS, level)),
                                                   .name = name,
                                                   .label = strings_printf(profile->strings, "%s@%s",
                                                                           enumerator_name(API_LEVEL_PREFIXES, level),
                                                                           text_of(profile, name)),
                                                   .mode = level == LEVEL_NODE ? intern(profile, "launch") : name,
                                                   .item = name,
                                                   .roles = level == LEVEL_NODE ? API_LAUNCH : 0});
    return *api;
}

/* With both kinds on, each launch is reported as an API and as a node. */
static bool repeats_a_launch(const struct activity_table *rows, row_id row)
{
    for (row_id other = row;
         rows->kind[row] == MSPTI_NODE_API && other-- && rows->start[other] == rows->start[row] && row - other < 64;)
        if (rows->kind[other] == MSPTI_API && rows->thread[other] == rows->thread[row] &&
            rows->name[other] == rows->name[row])
            return true;
    return false;
}

static void add_calls(struct joiner *joiner)
{
    struct profile *profile = joiner->profile;
    const struct activity_table *rows = profile->activity;
    joiner->launches = ALLOCATE(profile->memory, struct sort_item, rows->count);
    for (row_id row = 0; row < rows->count; row++) {
        if (!mspti_kind_is_api(rows->kind[row]) || repeats_a_launch(rows, row))
            continue;
        row_id api = api_of(joiner, row);
        row_id call = call_add(profile->call, (struct call_row){rows->start[row], rows->end[row], rows->thread[row],
                                                                api, profile->call->count + 1, true});
        /* The lowest bit puts a node before the other calls of its launch. */
        if (rows->correlation[row])
            joiner->launches[joiner->launch_count++] = (struct sort_item){
                (uint64_t)rows->correlation[row] << 1 | (profile->api->level[api] != LEVEL_NODE), call};
    }
    sort_items(profile->memory, joiner->launches, joiner->launch_count);
}

static row_id call_of(const struct joiner *joiner, int64_t correlation)
{
    uint64_t key = (uint64_t)correlation << 1;
    size_t found = key ? items_at_most(joiner->launches, joiner->launch_count, key - 1) : 0;
    return found < joiner->launch_count && (joiner->launches[found].key | 1) == (key | 1) ? joiner->launches[found].row
                                                                                          : NO_ROW;
}

static uint32_t kind_of(struct joiner *joiner, string_id type)
{
    uint32_t *kind = key_map_at(&joiner->kernel_types, type);
    if (*kind == KEY_ABSENT)
        for (*kind = 0; *kind < TASK_OTHER_KERNEL &&
                        !text_equal(enumerator_name(TASK_KINDS, *kind), text_of(joiner->profile, type));)
            ++*kind;
    return *kind;
}

/* mspti knows no task ids, so a stream's tasks are numbered in order. */
static void add_kernel_run(struct joiner *joiner, row_id row, const string_id *core_names)
{
    struct profile *profile = joiner->profile;
    const struct activity_table *rows = profile->activity;
    string_id name = rows->name[row];
    uint32_t kind = kind_of(joiner, rows->type[row]), global_task = profile->task->count;
    string_id core = kind < TASK_OTHER_KERNEL ? core_names[kind] : rows->type[row];
    bool communicates =
        ends_with(text_of(profile, name), "AicpuKernel") || ends_with(text_of(profile, name), "AivKernel");
    row_id call = call_of(joiner, rows->correlation[row]);
    row_id kernel =
        kernel_add(profile->kernel, (struct kernel_row){.global_task = global_task,
                                                        .name = name,
                                                        .type = name,
                                                        .core = core,
                                                        .model = NO_ID,
                                                        .tensors = NO_ROW,
                                                        .roles = KERNEL_LISTED | (communicates ? 0 : KERNEL_COMPUTES) |
                                                                 (kind == TASK_AICORE ? KERNEL_ON_CUBE : 0),
                                                        .is_stored = true});
    task_add(profile->task, (struct task_row){.start = rows->start[row],
                                              .end = rows->end[row],
                                              .device = rows->device[row],
                                              .stream = rows->stream[row],
                                              .lane = rows->stream[row],
                                              .task = ++*key_map_at(&joiner->stream_sizes,
                                                                    key_of_pair(rows->device[row], rows->stream[row])),
                                              .context = NO_ID,
                                              .model = NO_ID,
                                              .global_task = global_task,
                                              .launch = NO_ROW,
                                              .call = call,
                                              .kernel = kernel,
                                              .copy = NO_ROW,
                                              .kind = kind,
                                              .type = rows->type[row],
                                              .core = core,
                                              .trace_type = core,
                                              .name = name,
                                              .binary = name,
                                              .in_trace = true,
                                              .in_task_time = true});
}

/* It is named as CANN's are, with its number in its group, so that the ranks of a job agree on the name. */
static void add_collective(struct joiner *joiner, row_id row)
{
    struct profile *profile = joiner->profile;
    const struct activity_table *rows = profile->activity;
    const char *group = text_of(profile, rows->group[row]);
    uint64_t key = key_of_pair(rows->device[row], rows->group[row]), hash = hash_bytes(group, strlen(group));
    uint32_t lane = key_map_number(&joiner->groups, key);
    if (lane == profile->collective_lane->count)
        collective_lane_add(
            profile->collective_lane,
            (struct collective_lane_row){rows->device[row], lane,
                                         strings_printf(profile->strings, "Group %s Communication", group)});
    uint32_t number = ++*key_map_at(&joiner->group_sizes, key);
    collective_add(profile->collective,
                   (struct collective_row){
                       .start = rows->start[row],
                       .end = rows->end[row],
                       .device = rows->device[row],
                       .name = strings_printf(profile->strings, "%s_%03u_%u_1", text_of(profile, rows->name[row]),
                                              (unsigned)(hash % 1000), number),
                       .type = rows->name[row],
                       .group_hash = strings_printf(profile->strings, "%llu", (unsigned long long)hash),
                       .group = rows->group[row],
                       .call = call_of(joiner, rows->correlation[row]),
                       .model = NO_ID,
                       .lane = lane,
                       .relay = NO_INTEGER,
                       .retry = NO_INTEGER,
                       .data_type = rows->data_type[row],
                       .algorithm = rows->type[row],
                       .elements = rows->elements[row]});
}

void link_activities(struct profile *profile)
{
    static const uint32_t CORES[TASK_OTHER_KERNEL] = {
        [TASK_AICORE] = CORE_CUBE,     [TASK_AIVEC] = CORE_VECTOR, [TASK_MIX_AIC] = CORE_MIX_AIC,
        [TASK_MIX_AIV] = CORE_MIX_AIV, [TASK_SIMT] = CORE_VECTOR,  [TASK_AICPU] = CORE_AI_CPU};
    string_id core_names[TASK_OTHER_KERNEL];
    for (size_t kind = 0; kind < COUNT_OF(CORES); kind++)
        core_names[kind] = intern(profile, enumerator_name(CORE_TYPES, CORES[kind]));
    const struct activity_table *rows = profile->activity;
    struct key_map empty = {.memory = profile->memory};
    struct joiner joiner = {profile, empty, empty, empty, empty, empty, NULL, 0};
    add_calls(&joiner);

    /* Both kinds tell of the same collectives, and the newer one says more. */
    unsigned collective_kind =
        rows->count && memchr(rows->kind, MSPTI_COMMUNICATION, rows->count) ? MSPTI_COMMUNICATION : MSPTI_HCCL;
    for (row_id row = 0; row < rows->count; row++) {
        if (rows->kind[row] == MSPTI_KERNEL)
            add_kernel_run(&joiner, row, core_names);
        else if (rows->kind[row] == collective_kind)
            add_collective(&joiner, row);
    }
    for (row_id row = 0; row < profile->external_id->count; row++)
        external_link_add(profile->external_link,
                          (struct external_link_row){row, call_of(&joiner, profile->external_id->correlation[row])});

    memory_free(profile->memory, joiner.launches);
    key_map_free(&joiner.apis);
    key_map_free(&joiner.kernel_types);
    key_map_free(&joiner.groups);
    key_map_free(&joiner.group_sizes);
    key_map_free(&joiner.stream_sizes);
}

/* Memory is followed as CANN's own blocks are. A release may not tell its size. */
void link_activity_memory(struct profile *profile)
{
    const struct memory_call_table *calls = profile->memory_call;
    struct ge_memory_event_table *events = profile->ge_memory_event;
    struct key_map blocks = {.memory = profile->memory}, latest = {.memory = profile->memory};
    string_id name = intern(profile, "aclrtMalloc");
    for (row_id call = 0; call < calls->count; call++) {
        if (calls->address[call] == NO_INTEGER)
            continue;
        row_id *block = key_map_at(&blocks, (uint64_t)calls->address[call]);
        bool is_release = calls->is_release[call];
        if (is_release && *block == NO_ROW)
            continue;
        uint32_t device = is_release ? events->device[*block] : calls->device[call];
        int64_t size = is_release ? events->size[*block] : calls->bytes[call];
        row_id *before = key_map_at(&latest, device);
        int64_t total =
            MIN((*before == NO_ROW ? 0 : events->allocated[*before]) + (is_release ? -size : size), INT64_MAX / 4);
        *before =
            ge_memory_event_add(events, (struct ge_memory_event_row){calls->start[call], calls->address[call], size,
                                                                     is_release, total, total, 0, device, name});
        *block = is_release ? NO_ROW : *before;
    }
    key_map_free(&blocks);
    key_map_free(&latest);
}
