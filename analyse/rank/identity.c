/* The tables that say who a rank is in its job. */
#include "analyse/base/json.h"
#include "analyse/model/group_hash.h"
#include "analyse/model/job.h"
#include "analyse/model/passes.h"
#include "analyse/model/sort.h"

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
