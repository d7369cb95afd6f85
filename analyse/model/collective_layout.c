#include "analyse/model/collective_layout.h"

#include "analyse/model/job.h"
#include "analyse/model/sort.h"
#include "analyse/model/transfers.h"

static double rate_of(double bytes, int64_t duration)
{
    return duration > 0 && bytes > 0 ? bytes / (double)duration : 0;
}

/* The payload tasks of a transfer share its bandwidth. */
static void measure_plane(struct profile *profile, row_id first, row_id end)
{
    struct collective_task_table *parts = profile->collective_task;
    for (row_id part = first; part < end; part++)
        parts->bandwidth[part] = rate_of((double)parts->bytes[part], profile->task->end[parts->task[part]] -
                                                                         profile->task->start[parts->task[part]]);
    for (row_id part = first; part < end; part++) {
        if (parts->rdma[part] != RDMA_SEND_PAYLOAD)
            continue;
        struct transfer transfer = transfer_at(profile, part, end, direction_of(profile, parts->collective[part]));
        for (; transfer.end != NO_ROW && part < transfer.payload_end; part++)
            parts->bandwidth[part] = rate_of(transfer.bytes, transfer.duration);
        part = transfer.payload_end - 1;
    }
}

struct lane_group {
    row_id first_collective;
    uint32_t base, highest_plane;
};

static uint32_t group_number(struct key_map *numbers, const struct collective_table *collectives, row_id collective)
{
    return key_map_number(numbers, key_of_pair(collectives->device[collective], collectives->group[collective]));
}

static void name_lanes(struct profile *profile, const struct lane_group *groups, size_t count, const uint8_t *is_used)
{
    for (const struct lane_group *group = groups; group < groups + count; group++) {
        uint32_t device = profile->collective->device[group->first_collective];
        string_id name = profile->collective->group[group->first_collective];
        name = name == NO_STRING ? intern(profile, "Communication")
                                 : strings_printf(profile->strings, "Group %s Communication", text_of(profile, name));
        collective_lane_add(profile->collective_lane, (struct collective_lane_row){device, group->base, name});
        for (uint32_t plane = 0, lane = group->base + 1; plane <= group->highest_plane; plane++, lane++)
            if (is_used[lane])
                collective_lane_add(
                    profile->collective_lane,
                    (struct collective_lane_row){device, lane, strings_printf(profile->strings, "Plane %u", plane)});
    }
}

/* Each group gets a lane for its collectives, in order of first use, and behind it one for each plane. */
static void lay_out_lanes(struct profile *profile)
{
    struct collective_table *collectives = profile->collective;
    struct collective_task_table *parts = profile->collective_task;
    struct key_map numbers = {.memory = profile->memory};
    struct lane_group *groups = ALLOCATE(profile->memory, struct lane_group, collectives->count);
    row_id *order = rows_in_order(profile->memory, collectives->count);
    sort_rows_by_id(profile->memory, order, collectives->count, collectives->device);
    for (row_id i = 0; i < collectives->count; i++) {
        collectives->lane[order[i]] = group_number(&numbers, collectives, order[i]);
        groups[collectives->lane[order[i]]].first_collective = order[i];
    }
    for (row_id part = 0; part < parts->count; part++) {
        struct lane_group *group = &groups[collectives->lane[parts->collective[part]]];
        parts->lane[part] = parts->is_described[part] ? parts->plane[part] : 0;
        group->highest_plane = MAX(group->highest_plane, parts->lane[part]);
    }
    uint32_t lanes = 0;
    for (size_t group = 0; group < numbers.count; group++) {
        groups[group].base = lanes;
        lanes += groups[group].highest_plane + 2;
    }
    uint8_t *is_used = ALLOCATE(profile->memory, uint8_t, lanes);
    for (row_id collective = 0; collective < collectives->count; collective++)
        collectives->lane[collective] = groups[collectives->lane[collective]].base;
    for (row_id part = 0; part < parts->count; part++) {
        parts->lane[part] += collectives->lane[parts->collective[part]] + 1;
        is_used[parts->lane[part]] = true;
    }
    name_lanes(profile, groups, numbers.count, is_used);
    key_map_free(&numbers);
    memory_free(profile->memory, groups);
    memory_free(profile->memory, order);
    memory_free(profile->memory, is_used);
}

void infer_group_sizes(struct profile *profile)
{
    struct collective_table *collectives = profile->collective;
    const struct collective_task_table *parts = profile->collective_task;
    struct key_map highest = {.memory = profile->memory};
    for (row_id part = 0; part < parts->count; part++) {
        uint32_t *rank = key_map_at(&highest, collectives->group[parts->collective[part]]);
        const uint32_t named[] = {parts->local_rank[part], parts->remote_rank[part]};
        for (size_t i = 0; i < COUNT_OF(named); i++)
            if (named[i] < MOST_RANKS && (*rank == KEY_ABSENT || *rank < named[i]))
                *rank = named[i];
    }
    for (row_id row = 0; row < collectives->count; row++)
        if (!collectives->rank_count[row])
            collectives->rank_count[row] = key_map_get(&highest, collectives->group[row]) + 1;
    key_map_free(&highest);
}

void lay_out_collectives(struct profile *profile)
{
    for (row_id first = 0, end; first < profile->collective_task->count; first = end) {
        end = plane_end(profile, first);
        measure_plane(profile, first, end);
    }
    lay_out_lanes(profile);
}

/* The leftmost match wins, and the earlier word on a tie, so reduceScatter counts as reduce, as for the vendor. */
string_id family_of_collective(struct string_cache *cache, const char *name)
{
    static const char *const WORDS[] = {"send",    "reduce",    "invalid", "broadcast", "allreduce",
                                        "receive", "allgather", "scatter", "alltoall",  "batchsendrecv"};
    for (const char *rest = name; *rest; rest++)
        for (size_t i = 0; i < COUNT_OF(WORDS); i++)
            if ((*rest | 0x20) == WORDS[i][0] && strncasecmp(rest, WORDS[i], strlen(WORDS[i])) == 0)
                return string_cache_add(cache, WORDS[i], strlen(WORDS[i]));
    const char *end = strstr(name, "__");
    return string_cache_add(cache, name, end ? (size_t)(end - name) : strlen(name));
}
