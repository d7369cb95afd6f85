/*
 * The device knows no collectives, only their tasks. This sorts the tasks by the collective that launched them and by
 * replay, and each such group is one run. Tasks that an AI CPU kernel issued join the run of that kernel.
 *
 * A run lasts from the first to the last task of its main stream; other planes do not widen it. If the third all-reduce
 * of a group whose hash ends in 612 has main tasks at 10-12 and 30-35, and one on another plane at 12-38, it is
 * hcom_allReduce__612_2_1 at 10-35. The last number counts the replays.
 */
#include "analyse/model/collective_layout.h"
#include "analyse/model/passes.h"
#include "analyse/model/sort.h"

#define DIGITS_IN_NAME 3

/* One run, as a part of the sorted tasks. */
struct gathered {
    size_t first, end;
    struct collective_row row;
};

struct gatherer {
    struct profile *profile;
    struct sort_item *items; /* tasks, by launch and run */
    struct gathered *runs;
    size_t run_count, run_capacity;
    struct key_map counts; /* launches so far, by group */
    row_id counted_launch;
    struct key_map expanded; /* rows of expanded_task, by task */
};

static row_id info_of(const struct profile *profile, row_id task)
{
    row_id launch = profile->task->launch[task];
    return launch == NO_ROW ? NO_ROW : profile->launch->hccl_info[launch];
}

static struct collective_row undescribed_collective(string_id type, row_id call, uint32_t model)
{
    return (struct collective_row){.start = INT64_MAX,
                                   .type = type,
                                   .call = call,
                                   .model = model,
                                   .relay = NO_INTEGER,
                                   .retry = NO_INTEGER,
                                   .data_type = HCCL_NOT_AVAILABLE,
                                   .elements = NO_INTEGER};
}

static struct collective_row describe_launch(const struct profile *profile, row_id launch)
{
    const struct collective_launch_table *launches = profile->collective_launch;
    const struct hccl_op_info_table *infos = profile->hccl_op_info;
    struct collective_row row =
        undescribed_collective(launches->type[launch], launches->call[launch], launches->model[launch]);
    row_id info = launches->info[launch];
    if (info != NO_ROW) {
        row.group_hash = infos->group_hash[info];
        row.group = infos->group[info];
        row.relay = infos->relay[info];
        row.retry = infos->retry[info];
        row.data_type = infos->data_type[info];
        row.algorithm = infos->algorithm[info];
        row.elements = infos->elements[info];
    }
    return row;
}

/* Launches are numbered within their group, from the first that ran inside the session. */
static void name_run(struct gatherer *gatherer, const char *base, row_id launch, uint32_t replay,
                     struct collective_row *row)
{
    const struct profile *profile = gatherer->profile;
    const char *hash = text_of(profile, row->group_hash);
    uint32_t counter = row->device << 1 | (strstr(base, "AicpuKernel") != NULL);
    uint32_t *index = key_map_at(&gatherer->counts, key_of_pair(row->group_hash, counter));
    *index += gatherer->counted_launch != launch;
    gatherer->counted_launch = launch;
    row->name = strings_printf(profile->strings, "%s_%s_%u_%u", base,
                               hash + strlen(hash) - MIN(strlen(hash), DIGITS_IN_NAME), *index, replay + 1);
}

/* The launch of an AI CPU kernel that is a collective of its own is numbered behind those of the host's collectives. */
static row_id launch_of_expansion(const struct profile *profile, row_id expansion)
{
    row_id hosted = profile->expansion->launch[expansion];
    return hosted != NO_ROW
               ? hosted
               : profile->collective_launch->count + profile->task->launch[profile->expansion->kernel[expansion]];
}

static struct collective_row describe_fused(const struct profile *profile, row_id expansion)
{
    const struct issued_op_table *infos = profile->issued_op;
    row_id task = profile->expansion->kernel[expansion], info = profile->expansion->info[expansion];
    struct collective_row row = undescribed_collective(profile->kernel->type[profile->task->kernel[task]],
                                                       profile->task->call[task], profile->task->model[task]);
    row.is_fused = true;
    row.group_hash = profile->expansion->group_hash[expansion];
    row.group = strings_printf(profile->strings, "%s Aicpu", text_of(profile, profile->expansion->group[expansion]));
    row.rank_count = NO_ID;
    if (info != NO_ROW) {
        row.data_type = infos->data_type[info];
        row.algorithm = infos->algorithm[info];
        row.elements = infos->elements[info];
        row.rank_count = infos->rank_count[info];
    }
    return row;
}

static row_id expansion_of(const struct gatherer *gatherer, row_id task)
{
    row_id part = key_map_get(&gatherer->expanded, task);
    return part == NO_ROW ? NO_ROW : gatherer->profile->expanded_task->expansion[part];
}

/* The span of a host collective is that of the host's own tasks. */
static bool bounds_span(const struct gatherer *gatherer, row_id task, bool is_fused)
{
    const struct profile *profile = gatherer->profile;
    row_id launch = profile->task->launch[task];
    if (launch != NO_ROW)
        return profile->launch->is_master[launch];
    return is_fused && profile->expanded_task->is_master[key_map_get(&gatherer->expanded, task)];
}

static void gather_run(struct gatherer *gatherer, size_t first, size_t end)
{
    const struct profile *profile = gatherer->profile;
    const struct task_table *tasks = profile->task;
    row_id launch = (row_id)(gatherer->items[first].key >> 32);
    /* Expanded tasks come last. */
    row_id expansion = expansion_of(gatherer, gatherer->items[end - 1].row);
    bool is_fused = launch >= profile->collective_launch->count;
    struct collective_row row = is_fused ? describe_fused(profile, expansion) : describe_launch(profile, launch);
    if (expansion != NO_ROW && profile->expansion->info[expansion] != NO_ROW) {
        row.relay = profile->issued_op->relay[profile->expansion->info[expansion]];
        row.retry = profile->issued_op->retry[profile->expansion->info[expansion]];
    }
    string_id base = is_fused ? tasks->name[profile->expansion->kernel[expansion]]
                              : profile->api->item[profile->call->api[row.call]];
    for (size_t i = first; i < end; i++) {
        row_id task = gatherer->items[i].row, info = info_of(profile, task);
        row.device = tasks->device[task];
        if (bounds_span(gatherer, task, is_fused)) {
            row.start = MIN(row.start, tasks->start[task]);
            row.end = MAX(row.end, tasks->end[task]);
        }
        if (info != NO_ROW) {
            row.rank_count = profile->hccl_info->rank_count[info];
            row.group_hash = profile->hccl_info->group_hash[info];
            row.group = profile->hccl_info->group[info];
        }
    }
    if (row.start == INT64_MAX || row.start < device_session_start(profile->facts, row.device))
        return;
    if (row.group_hash == NO_STRING)
        row.group_hash = intern(profile, "N/A");
    name_run(gatherer, text_of(profile, base), launch, (uint32_t)gatherer->items[first].key, &row);
    gatherer->runs = memory_grow(profile->memory, gatherer->runs, &gatherer->run_capacity, gatherer->run_count + 1,
                                 sizeof *gatherer->runs);
    gatherer->runs[gatherer->run_count++] = (struct gathered){first, end, row};
}

/* hccl_info and issued_task name these columns alike. */
#define COPY_DETAILS(row, infos, info)                    \
    do {                                                  \
        (row).name = (infos)->name[info];                 \
        (row).local_rank = (infos)->local_rank[info];     \
        (row).remote_rank = (infos)->remote_rank[info];   \
        (row).notify = (infos)->notify[info];             \
        (row).estimated_us = (infos)->estimated_us[info]; \
        (row).bytes = (infos)->bytes[info];               \
        (row).data_type = (infos)->data_type[info];       \
        (row).link = (infos)->link[info];                 \
        (row).transport = (infos)->transport[info];       \
        (row).rdma = (infos)->rdma[info];                 \
    } while (0)

static uint32_t plane_of(const struct gatherer *gatherer, row_id task)
{
    const struct profile *profile = gatherer->profile;
    row_id info = info_of(profile, task);
    if (info != NO_ROW)
        return profile->hccl_info->plane[info];
    row_id part = key_map_get(&gatherer->expanded, task);
    return part != NO_ROW && profile->expanded_task->info[part] != NO_ROW ? profile->expanded_task->plane[part] : NO_ID;
}

static struct collective_task_row describe_task(const struct gatherer *gatherer, row_id collective, row_id task)
{
    const struct profile *profile = gatherer->profile;
    const struct expanded_task_table *expanded = profile->expanded_task;
    row_id part = key_map_get(&gatherer->expanded, task), info = info_of(profile, task);
    struct collective_task_row row = {.collective = collective,
                                      .task = task,
                                      .is_master = part == NO_ROW
                                                       ? profile->launch->is_master[profile->task->launch[task]]
                                                       : expanded->is_master[part],
                                      .plane = plane_of(gatherer, task),
                                      .local_rank = NO_ID,
                                      .remote_rank = NO_ID,
                                      .notify = -1,
                                      .bytes = -1,
                                      .data_type = HCCL_NOT_AVAILABLE,
                                      .link = HCCL_NOT_AVAILABLE,
                                      .transport = HCCL_NOT_AVAILABLE,
                                      .rdma = HCCL_NOT_AVAILABLE};
    if (info != NO_ROW)
        COPY_DETAILS(row, profile->hccl_info, info);
    else if (part != NO_ROW && expanded->info[part] != NO_ROW)
        COPY_DETAILS(row, profile->issued_task, expanded->info[part]);
    row.is_described = row.plane < MOST_PLANES;
    return row;
}

static void add_run(struct gatherer *gatherer, const struct gathered *run)
{
    struct profile *profile = gatherer->profile;
    row_id collective = collective_add(profile->collective, run->row);
    struct sort_item *items = gatherer->items + run->first;
    for (size_t i = 0; i < run->end - run->first; i++)
        items[i].key = key_of_pair(plane_of(gatherer, items[i].row), items[i].row);
    sort_items(profile->memory, items, run->end - run->first);
    for (size_t i = 0; i < run->end - run->first; i++)
        collective_task_add(profile->collective_task, describe_task(gatherer, collective, items[i].row));
}

void link_collectives(struct profile *profile)
{
    struct memory *memory = profile->memory;
    const struct task_table *tasks = profile->task;
    if (!profile->collective_launch->count && !profile->expanded_task->count)
        return;
    struct gatherer gatherer = {.profile = profile,
                                .items = RESERVE(memory, struct sort_item, tasks->count),
                                .counts = {.memory = memory},
                                .counted_launch = NO_ROW,
                                .expanded = {.memory = memory}};
    size_t count = 0;
    for (row_id task = 0; task < tasks->count; task++) {
        row_id launch = tasks->launch[task] == NO_ROW ? NO_ROW : profile->launch->collective[tasks->launch[task]];
        if (launch != NO_ROW)
            gatherer.items[count++] = (struct sort_item){key_of_pair(launch, tasks->replay[task]), task};
    }
    const struct expanded_task_table *expanded = profile->expanded_task;
    for (row_id part = 0; part < expanded->count; part++) {
        row_id expansion = expanded->expansion[part];
        *key_map_at(&gatherer.expanded, expanded->task[part]) = part;
        gatherer.items[count++] = (struct sort_item){
            key_of_pair(launch_of_expansion(profile, expansion), tasks->replay[profile->expansion->kernel[expansion]]),
            expanded->task[part]};
    }
    sort_items(memory, gatherer.items, count);
    for (size_t first = 0, end; first < count; first = end) {
        end = end_of_key(gatherer.items, count, first);
        gather_run(&gatherer, first, end);
    }

    struct sort_item *by_start = ALLOCATE(memory, struct sort_item, gatherer.run_count);
    for (size_t run = 0; run < gatherer.run_count; run++)
        by_start[run] = (struct sort_item){(uint64_t)gatherer.runs[run].row.start, (row_id)run};
    sort_items(memory, by_start, gatherer.run_count);
    table_reserve(&profile->collective_task->any, count);
    for (size_t i = 0; i < gatherer.run_count; i++)
        add_run(&gatherer, &gatherer.runs[by_start[i].row]);
    lay_out_collectives(profile);
    memory_free(memory, by_start);
    memory_free(memory, gatherer.items);
    memory_free(memory, gatherer.runs);
    key_map_free(&gatherer.counts);
    key_map_free(&gatherer.expanded);
}
