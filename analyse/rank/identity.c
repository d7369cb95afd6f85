/* The tables that say who a rank is in its job. */
#include "analyse/base/json.h"
#include "analyse/model/job.h"
#include "analyse/model/passes.h"
#include "analyse/model/sort.h"
#include "analyse/model/step_finder.h"

#include <inttypes.h>
#include <stdlib.h>

static string_id describe_arguments(const struct profile *profile, const json_t *arguments)
{
    if (!json_object_size(arguments))
        return NO_STRING;
    json_t *shared = json_deep_copy(arguments);
    json_object_del(shared, "rank");
    char *text = json_dumps(shared, JSON_ENSURE_ASCII | JSON_PRESERVE_ORDER);
    json_decref(shared);
    if (!text)
        memory_exhausted(profile->memory, "out of memory");
    string_id id = intern(profile, text);
    free(text);
    return id;
}

void rank_identity(struct profile *profile)
{
    const struct facts *facts = profile->facts;
    const json_t *arguments = json_object_get(facts->metadata, "distributed_args");
    int64_t world = json_integer_at(arguments, "world_size", 0);
    const struct memory_event_table *events = profile->memory_event;
    identity_add(profile->identity,
                 (struct identity_row){facts->rank, world > 0 && world < MOST_RANKS ? world : 0,
                                       events->count && events->has_index[0] ? events->device_index[0] : NO_INTEGER,
                                       facts->pid, facts->traits, facts->start, facts->end,
                                       intern(profile, facts->host_name), intern(profile, facts->host_uid),
                                       intern(profile, facts->host_mac), facts->host_boot,
                                       intern(profile, facts->process_name), intern(profile, facts->level),
                                       intern(profile, facts->cann_version), intern(profile, facts->torch_npu_version),
                                       describe_arguments(profile, arguments)});
}

/* HCCL's records name a group by two polynomial hashes of its id. */
static string_id hash_of_group(const struct profile *profile, const char *id)
{
    uint32_t high = 0, low = 0;
    for (const uint8_t *byte = (const uint8_t *)id; *byte; byte++) {
        high = high * 29 + *byte;
        low = low * 131 + *byte;
    }
    return strings_printf(profile->strings, "%" PRIu64, key_of_pair(high, low));
}

static void add_runs(struct profile *profile, struct group_run_row run, const json_t *members)
{
    struct sort_item *ranks = ALLOCATE(profile->memory, struct sort_item, json_array_size(members));
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(members); i++) {
        const json_t *member = json_array_get(members, i);
        if (json_is_integer(member) && (uint64_t)json_integer_value(member) < MOST_RANKS)
            ranks[count++].key = (uint64_t)json_integer_value(member);
    }
    sort_items(profile->memory, ranks, count);
    for (size_t first = 0; first < count; first += run.length) {
        run.first = (int64_t)ranks[first].key;
        run.stride = first + 1 < count ? (int64_t)ranks[first + 1].key - run.first : 1;
        run.length = 1;
        while (first + run.length < count &&
               (int64_t)ranks[first + run.length].key == run.first + run.stride * run.length)
            run.length++;
        group_run_add(profile->group_run, run);
    }
    memory_free(profile->memory, ranks);
}

void rank_group_runs(struct profile *profile)
{
    const char *id;
    json_t *group, *groups = json_object_get(profile->facts->metadata, "parallel_group_info");
    json_object_foreach(groups, id, group)
    {
        add_runs(profile,
                 (struct group_run_row){.hash = hash_of_group(profile, id),
                                        .id = intern(profile, id),
                                        .name = intern(profile, json_text_at(group, "group_name"))},
                 json_object_get(group, "global_ranks"));
    }
}

/* A send or a receive has a peer if its tasks name exactly one. */
static void read_role(const struct profile *profile, row_id part, row_id collective, struct collective_role_row *role)
{
    const struct collective_task_table *parts = profile->collective_task;
    bool has_several = false;
    for (; part < parts->count && parts->collective[part] == collective; part++) {
        uint32_t local = parts->local_rank[part], remote = parts->remote_rank[part];
        if (!parts->is_described[part] || local >= MOST_RANKS)
            continue;
        role->local_rank = local;
        if (remote >= MOST_RANKS || remote == local)
            continue;
        has_several |= role->peer != NO_ID && role->peer != remote;
        role->peer = remote;
    }
    if (has_several || profile->collective_direction->direction[collective] == DIRECTION_NONE)
        role->peer = NO_ID;
}

/* A step without work owns no time on the device. */
static struct step_finder working_step_finder(const struct profile *profile)
{
    const struct step_extent_table *extents = profile->step_extent;
    int64_t *ends = ALLOCATE(profile->memory, int64_t, extents->count);
    for (row_id step = 0; step < extents->count; step++)
        ends[step] = extents->has_work[step] ? extents->end[step] : extents->start[step] - 1;
    struct step_finder finder = step_finder_for(profile->memory, extents->start, ends, extents->count, true);
    memory_free(profile->memory, ends);
    return finder;
}

void rank_collective_roles(struct profile *profile)
{
    struct step_finder finder = working_step_finder(profile);
    row_id *first_parts = no_rows(profile->memory, profile->collective->count);
    for (row_id part = profile->collective_task->count; part--;)
        first_parts[profile->collective_task->collective[part]] = part;
    for (row_id collective = 0; collective < profile->collective->count; collective++) {
        row_id step = step_at(&finder, profile->collective->start[collective]);
        struct collective_role_row role = {NO_ID, NO_ID, step == NO_ROW ? NO_STRING : profile->step->label[step]};
        read_role(profile, first_parts[collective], collective, &role);
        collective_role_add(profile->collective_role, role);
    }
    memory_free(profile->memory, first_parts);
    step_finder_free(&finder);
}
