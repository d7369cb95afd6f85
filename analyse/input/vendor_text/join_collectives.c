/*
 * Takes the collectives from the trace, or else from the kernel table, or else from communication.json, and gives them
 * the parts that the trace shows.
 *
 * A part does not name its collective. Its plane's lane lies behind the lane of its group, and within the group it
 * belongs to the first collective that ends no earlier, because a side stream may begin to wait long before the main
 * stream starts. With collectives at 10-20 and 50-60, a wait at 19-52 is of the second. One that ends before the second
 * begins, or has the connection of the first, is of the first.
 */
#include "analyse/base/files.h"
#include "analyse/input/vendor_text/join.h"
#include "analyse/model/collective_layout.h"
#include "analyse/model/group_hash.h"
#include "analyse/model/job.h"
#include "analyse/model/sort.h"

/* Names have the last digits of their group's hash, as in hcom_allReduce__131_0_1. */
#define HASH_MARK "__"

/* hcom_allReduce_ of hcom_allReduce__131_0_1, and AllReduce of Default/AllReduce-op534_0. */
static string_id type_of_collective(const struct profile *profile, string_id name)
{
    const char *text = path_name(text_of(profile, name)), *mark = strstr(text, HASH_MARK), *node = strstr(text, "-op");
    size_t length = mark ? (size_t)(mark + 1 - text) : node ? (size_t)(node - text) : strlen(text);
    while (!mark && !node && length > 1 && strchr("_0123456789", text[length - 1]))
        length--;
    return strings_add(profile->strings, text, length);
}

static struct collective_row bare_collective(int64_t start, int64_t duration, uint32_t device, string_id name)
{
    return (struct collective_row){.start = start,
                                   .end = start + duration,
                                   .device = device,
                                   .name = name,
                                   .call = NO_ROW,
                                   .model = NO_ID,
                                   .relay = NO_INTEGER,
                                   .retry = NO_INTEGER,
                                   .data_type = HCCL_NOT_AVAILABLE,
                                   .elements = NO_INTEGER};
}

static void add_traced(struct profile *profile)
{
    const struct text_collective_table *rows = profile->text_collective;
    for (row_id row = 0; row < rows->count; row++)
        collective_add(
            profile->collective,
            (struct collective_row){.start = rows->start[row],
                                    .end = rows->end[row],
                                    .device = rows->device[row],
                                    .name = rows->name[row],
                                    .group = rows->group[row],
                                    .call = rows->call[row],
                                    .model = rows->model[row],
                                    .relay = rows->relay[row],
                                    .retry = rows->retry[row],
                                    .data_type = rows->data_type[row],
                                    .algorithm = rows->algorithm[row],
                                    .elements = rows->elements[row],
                                    .rank_count = rows->rank_count[row] < MOST_RANKS ? rows->rank_count[row] : 0,
                                    .is_fused = strstr(text_of(profile, rows->name[row]), "AicpuKernel") != NULL});
}

/* A collective that runs as a kernel has a row for that too, which lies within its own. */
static void add_listed(struct profile *profile)
{
    const struct text_kernel_table *rows = profile->text_kernel;
    struct key_map latest = {.memory = profile->memory}; /* of the rows without a task, by device */
    for (row_id row = 0; row < rows->count && rows->start[row] != NO_INTEGER; row++) {
        if (!lists_collective(profile, row))
            continue;
        row_id *around = key_map_at(&latest, rows->device[row]);
        int64_t end = rows->start[row] + rows->duration[row];
        bool is_twin =
            row + 1 < rows->count && rows->start[row + 1] == rows->start[row] && rows->task[row + 1] == NO_ID;
        if (rows->task[row] != NO_ID &&
            (is_twin || (*around != NO_ROW && end <= rows->start[*around] + rows->duration[*around] + TIME_TOLERANCE)))
            continue;
        *around = rows->task[row] == NO_ID ? row : *around;
        struct collective_row collective =
            bare_collective(rows->start[row], rows->duration[row], rows->device[row], rows->name[row]);
        collective.model = rows->model[row];
        collective_add(profile->collective, collective);
    }
    key_map_free(&latest);
}

static void add_analysed(struct profile *profile)
{
    const struct text_communication_table *rows = profile->text_communication;
    for (row_id row = 0; row < rows->count; row++)
        if (rows->start[row] != NO_INTEGER)
            collective_add(profile->collective,
                           bare_collective(rows->start[row], rows->duration[row], rows->device[row], rows->name[row]));
    table_sort(&profile->collective->any, profile->collective->start);
}

/* Without communication.json: the lane's name is the hash or what it is made of, and the name has some of its digits.
 */
static string_id hash_from_names(const struct profile *profile, row_id row)
{
    const char *group = text_of(profile, profile->collective->group[row]);
    const char *mark = strstr(text_of(profile, profile->collective->name[row]), HASH_MARK);
    size_t digits = mark ? strspn(mark + strlen(HASH_MARK), "0123456789") : 0;
    if (!*group)
        return digits && mark[strlen(HASH_MARK) + digits] == '_'
                   ? strings_add(profile->strings, mark + strlen(HASH_MARK), digits)
                   : intern(profile, "N/A");
    string_id id =
        strings_add(profile->strings, group, strlen(group) - (ends_with(group, " Aicpu") ? strlen(" Aicpu") : 0));
    group = text_of(profile, id);
    return group[strspn(group, "0123456789")] ? hash_of_group(profile, group) : id;
}

static void name_types_and_groups(struct profile *profile)
{
    struct collective_table *collectives = profile->collective;
    const struct text_communication_table *entries = profile->text_communication;
    struct key_map hashes = {.memory = profile->memory}, by_group = hashes;
    for (row_id row = 0; row < entries->count; row++)
        if (entries->hash[row] != NO_STRING)
            *key_map_at(&hashes, entries->name[row]) = entries->hash[row];
    for (row_id row = 0; row < collectives->count; row++)
        if (collectives->group[row] != NO_STRING && key_map_get(&hashes, collectives->name[row]) != KEY_ABSENT)
            *key_map_at(&by_group, collectives->group[row]) = key_map_get(&hashes, collectives->name[row]);
    for (row_id row = 0; row < collectives->count; row++) {
        string_id group = collectives->group[row];
        string_id hash =
            key_map_get(group == NO_STRING ? &hashes : &by_group, group == NO_STRING ? collectives->name[row] : group);
        collectives->type[row] = type_of_collective(profile, collectives->name[row]);
        collectives->group_hash[row] = hash == KEY_ABSENT ? hash_from_names(profile, row) : hash;
        if (group == NO_STRING && !text_equal(text_of(profile, collectives->group_hash[row]), "N/A"))
            collectives->group[row] = collectives->group_hash[row];
    }
    key_map_free(&hashes);
    key_map_free(&by_group);
}

/* The traced collectives by device, lane and start. */
struct lane_index {
    const struct text_collective_table *rows;
    row_id *order;
};

/* How many lie on an earlier lane, or on this one and end before `time`. */
static size_t count_before(const struct lane_index *index, uint64_t lane, int64_t time)
{
    size_t low = 0, high = index->rows->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        row_id row = index->order[middle];
        uint64_t its_lane = key_of_pair(index->rows->device[row], index->rows->lane[row]);
        if (its_lane < lane || (its_lane == lane && index->rows->end[row] < time))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static row_id row_on_lane(const struct lane_index *index, size_t place, uint64_t lane)
{
    row_id row = place < index->rows->count ? index->order[place] : NO_ROW;
    return row != NO_ROW && key_of_pair(index->rows->device[row], index->rows->lane[row]) == lane ? row : NO_ROW;
}

/* The oldest traces have one lane of collectives, behind the planes. */
static row_id owner_of(const struct profile *profile, const struct lane_index *index, row_id transfer, row_id call)
{
    const struct text_transfer_table *transfers = profile->text_transfer;
    const struct text_collective_table *rows = index->rows;
    uint32_t device = transfers->device[transfer];
    size_t place = count_before(index, key_of_pair(device, transfers->lane[transfer]), INT64_MAX);
    place -= place && rows->device[index->order[place - 1]] == device;
    if (place == rows->count || rows->device[index->order[place]] != device)
        return NO_ROW;
    uint64_t lane = key_of_pair(device, rows->lane[index->order[place]]);
    place = count_before(index, lane, transfers->end[transfer] - TIME_TOLERANCE / 4);
    row_id next = row_on_lane(index, place, lane), previous = row_on_lane(index, place - 1, lane);
    if (next == NO_ROW || previous == NO_ROW)
        return MIN(next, previous);
    if (call != NO_ROW && (call == rows->call[next]) != (call == rows->call[previous]))
        return call == rows->call[next] ? next : previous;
    return transfers->end[transfer] < rows->start[next] ? previous : next;
}

static row_id task_of(const struct task_table *tasks, const struct text_transfer_table *transfers, row_id transfer,
                      row_id *first)
{
    while (*first < tasks->count && tasks->start[*first] < transfers->start[transfer])
        ++*first;
    for (row_id task = *first;
         task < tasks->count && task - *first < MOST_PLANES && tasks->start[task] == transfers->start[transfer]; task++)
        if (tasks->device[task] == transfers->device[transfer] && tasks->stream[task] == transfers->stream[transfer] &&
            tasks->task[task] == transfers->task[transfer] && tasks->end[task] == transfers->end[transfer])
            return task;
    return NO_ROW;
}

static void add_parts(struct profile *profile)
{
    const struct text_transfer_table *transfers = profile->text_transfer;
    struct collective_task_table *parts = profile->collective_task;
    struct lane_index index = {profile->text_collective,
                               rows_in_order(profile->memory, profile->text_collective->count)};
    sort_rows_by_id(profile->memory, index.order, index.rows->count, index.rows->lane);
    sort_rows_by_id(profile->memory, index.order, index.rows->count, index.rows->device);
    table_reserve(&parts->any, transfers->count);
    for (row_id row = 0, first = 0; row < transfers->count; row++) {
        row_id task = task_of(profile->task, transfers, row, &first);
        row_id collective = task == NO_ROW ? NO_ROW : owner_of(profile, &index, row, profile->task->call[task]);
        if (collective != NO_ROW)
            collective_task_add(parts, (struct collective_task_row){.collective = collective,
                                                                    .task = task,
                                                                    .is_master = !transfers->plane[row],
                                                                    .is_described = transfers->plane[row] < MOST_PLANES,
                                                                    .name = transfers->name[row],
                                                                    .plane = transfers->plane[row],
                                                                    .local_rank = transfers->local_rank[row],
                                                                    .remote_rank = transfers->remote_rank[row],
                                                                    .notify = transfers->notify[row],
                                                                    .estimated_us = transfers->estimated_us[row],
                                                                    .bytes = transfers->bytes[row],
                                                                    .data_type = transfers->data_type[row],
                                                                    .link = transfers->link[row],
                                                                    .transport = transfers->transport[row],
                                                                    .rdma = transfers->rdma[row]});
    }
    row_id *order = rows_in_order(profile->memory, parts->count);
    sort_rows_by_id(profile->memory, order, parts->count, parts->plane);
    sort_rows_by_id(profile->memory, order, parts->count, parts->collective);
    table_select(&parts->any, order, parts->count);
    memory_free(profile->memory, order);
    memory_free(profile->memory, index.order);
}

void join_text_collectives(struct profile *profile)
{
    add_listed(profile);
    /* A trace that has fewer than half as many as the table was cut short. */
    if (profile->text_collective->count && 2 * (size_t)profile->text_collective->count >= profile->collective->count) {
        table_clear(&profile->collective->any);
        add_traced(profile);
        add_parts(profile);
    } else if (!profile->collective->count) {
        add_analysed(profile);
    }
    name_types_and_groups(profile);
    infer_group_sizes(profile);
    lay_out_collectives(profile);
}
