/* COMMUNICATION_OP and COMMUNICATION_TASK_INFO of the vendor's database. */
#include "analyse/input/vendor_db/loader.h"
#include "analyse/model/collective_layout.h"
#include "analyse/model/sort.h"

/* Far above any job; a larger number is a placeholder. */
#define MOST_GROUP_RANKS (1U << 20)

/* Until the rows are in order, the column lane holds each one's id in the database. */
static void load_runs(struct loader *loader, struct profile *profile)
{
    struct key_map calls = calls_by_connection(profile);
    loader_open(loader, "COMMUNICATION_OP",
                "startNs endNs opName opType groupName connectionId opId relay retry dataType algType count deviceId "
                "rankSize");
    while (loader_next(loader)) {
        struct collective_row row = {
            .name = loaded_string(loader, 2),
            .type = loaded_string(loader, 3),
            .group = loaded_string(loader, 4),
            .call = key_map_get(&calls, (uint64_t)loaded_integer(loader, 5, -1)),
            .lane = loaded_id(loader, 6, NO_ID),
            .relay = loaded_integer(loader, 7, -1) < 0 ? NO_INTEGER : !!loaded_id(loader, 7, 0),
            .retry = loaded_integer(loader, 8, -1) < 0 ? NO_INTEGER : !!loaded_id(loader, 8, 0),
            .data_type = loaded_id(loader, 9, HCCL_NOT_AVAILABLE),
            .algorithm = loaded_string(loader, 10),
            .elements = loaded_integer(loader, 11, -1),
            .device = loaded_device(loader, 12),
            .rank_count = loaded_id(loader, 13, 0),
            .model = NO_ID};
        row.rank_count = row.rank_count > MOST_GROUP_RANKS ? 0 : row.rank_count;
        if (loaded_span(loader, 0, &row.start, &row.end))
            collective_add(profile->collective, row);
    }
    key_map_free(&calls);
    table_sort(&profile->collective->any, profile->collective->start);
}

/* Only analysis.db, beside the database, has the hashes of groups. Without it their names serve. */
static void load_group_hashes(const struct capture *capture, struct profile *profile)
{
    struct collective_table *collectives = profile->collective;
    const char *database = capture->location->files[0];
    char *path = memory_printf(profile->memory, "%.*sanalysis.db", (int)(path_name(database) - database), database);
    struct key_map by_name = {.memory = profile->memory}, by_group = by_name;
    if (is_file(path)) {
        struct db_rows rows = db_rows_open(NULL, path, "CommAnalyzerTime", "hccl_op_name group_name");
        while (db_rows_next(&rows))
            *key_map_at(&by_name, intern(profile, db_text(&rows, 0))) = intern(profile, db_text(&rows, 1));
        db_rows_close(&rows);
    }
    for (row_id row = 0; row < collectives->count; row++) {
        string_id *hash = key_map_at(&by_group, collectives->group[row]);
        *hash = *hash == KEY_ABSENT ? key_map_get(&by_name, collectives->name[row]) : *hash;
    }
    for (row_id row = 0; row < collectives->count; row++) {
        string_id group = collectives->group[row], hash = key_map_get(&by_group, group);
        collectives->group_hash[row] = hash != KEY_ABSENT ? hash : group ? group : intern(profile, "N/A");
    }
    key_map_free(&by_name);
    key_map_free(&by_group);
    memory_free(profile->memory, path);
}

/* Until find_tasks has run, the column task holds the global task. Older releases do not say which plane leads. */
static void load_parts(struct loader *loader, struct profile *profile)
{
    struct key_map runs = {.memory = profile->memory};
    for (row_id row = 0; row < profile->collective->count; row++)
        *key_map_at(&runs, profile->collective->lane[row]) = row;
    loader_open(loader, "COMMUNICATION_TASK_INFO",
                "opId globalTaskId planeId isMaster taskType srcRank dstRank notifyId size dataType linkType "
                "transportType rdmaType");
    while (loader_next(loader)) {
        uint32_t plane = loaded_id(loader, 2, NO_ID);
        struct collective_task_row part = {.collective = key_map_get(&runs, loaded_id(loader, 0, NO_ID)),
                                           .task = loaded_id(loader, 1, NO_ID),
                                           .plane = plane,
                                           .is_described = plane < MOST_PLANES,
                                           .is_master = loaded_id(loader, 3, !plane || plane == NO_ID) != 0,
                                           .name = loaded_string(loader, 4),
                                           .local_rank = loaded_id(loader, 5, NO_ID),
                                           .remote_rank = loaded_id(loader, 6, NO_ID),
                                           .notify = loaded_integer(loader, 7, -1),
                                           .bytes = loaded_integer(loader, 8, -1),
                                           .data_type = loaded_id(loader, 9, HCCL_NOT_AVAILABLE),
                                           .link = loaded_id(loader, 10, HCCL_NOT_AVAILABLE),
                                           .transport = loaded_id(loader, 11, HCCL_NOT_AVAILABLE),
                                           .rdma = loaded_id(loader, 12, HCCL_NOT_AVAILABLE)};
        if (part.collective != NO_ROW)
            collective_task_add(profile->collective_task, part);
    }
    key_map_free(&runs);
}

/* The replays of a graph share their global task: the nth run of a collective has the nth of them. */
static void find_tasks(struct profile *profile)
{
    struct memory *memory = profile->memory;
    struct collective_task_table *parts = profile->collective_task;
    const uint32_t *global_task = profile->task->global_task;
    row_id *tasks = rows_in_order(memory, profile->task->count), *order = rows_in_order(memory, parts->count);
    sort_rows_by_id(memory, tasks, profile->task->count, global_task);
    sort_rows_by_id(memory, order, parts->count, parts->collective);
    sort_rows_by_id(memory, order, parts->count, parts->task);
    size_t kept = 0;
    for (size_t i = 0, next = 0; i < parts->count; i++) {
        while (next < profile->task->count && global_task[tasks[next]] < parts->task[order[i]])
            next++;
        if (next == profile->task->count || global_task[tasks[next]] != parts->task[order[i]])
            continue;
        parts->task[order[i]] = tasks[next++];
        profile->collective->model[parts->collective[order[i]]] = profile->task->model[parts->task[order[i]]];
        order[kept++] = order[i];
    }
    sort_rows_by_id(memory, order, kept, parts->task);
    sort_rows_by_id(memory, order, kept, parts->plane);
    sort_rows_by_id(memory, order, kept, parts->collective);
    table_select(&parts->any, order, kept);
    memory_free(memory, tasks);
    memory_free(memory, order);
}

void decode_db_collectives(const struct capture *capture, struct profile *profile)
{
    struct loader loader = loader_for(capture, profile);
    load_runs(&loader, profile);
    load_parts(&loader, profile);
    loader_free(&loader);
    load_group_hashes(capture, profile);
    find_tasks(profile);
    infer_group_sizes(profile);
    lay_out_collectives(profile);
}
