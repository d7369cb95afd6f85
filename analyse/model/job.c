#include "analyse/model/job.h"

#include "analyse/base/json.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

static int compare_ranks(const void *wanted, const void *candidate)
{
    int64_t left = *(const int64_t *)wanted, right = ((const struct job_rank *)candidate)->rank;
    return (left > right) - (left < right);
}

const struct job_rank *job_find_rank(const struct job *job, int64_t rank)
{
    return rank == NO_RANK ? NULL : bsearch(&rank, job->ranks, job->rank_count, sizeof *job->ranks, compare_ranks);
}

const struct job_group *job_find_group(const struct job *job, string_id hash)
{
    uint32_t index = key_map_get(&job->group_indexes, hash);
    return index == KEY_ABSENT ? NULL : &job->groups[index];
}

int64_t job_global_rank(const struct job *job, string_id group_hash, uint32_t local)
{
    const struct job_group *group = job_find_group(job, group_hash);
    return group && local < group->size ? group->members[local] : NO_RANK;
}

/* For want of metadata: the rank has its own number in the group, and is in no group of another size. */
static bool is_whole_job(const struct job *job, const struct job_rank *rank, string_id group)
{
    const struct group_membership_table *memberships = rank->profile.group_membership;
    int64_t world = rank->profile.account->world[0];
    row_id membership = 0;
    while (membership < memberships->count && memberships->group_hash[membership] != group)
        membership++;
    if (membership == memberships->count || memberships->member[membership] != rank->rank)
        return false;
    if (world || !memberships->size[membership])
        return !world || world == memberships->size[membership];
    for (row_id other = 0; other < memberships->count; other++)
        if (memberships->size[other] != memberships->size[membership])
            return false;
    return memberships->size[membership] >= job->world;
}

int64_t job_peer_key(const struct job *job, const struct job_rank *rank, string_id group_hash, uint32_t local)
{
    int64_t known = job_global_rank(job, group_hash, local);
    if (known != NO_RANK)
        return known;
    return is_whole_job(job, rank, group_hash)
               ? local
               : NO_RANK - 1 - (int64_t)(key_of_pair(group_hash, local) & INT64_MAX / 2);
}

const char *job_filters(const struct job *job)
{
    struct strings *strings = job->strings;
    const struct account_table *account = job->ranks[0].profile.account;
    const char *filter = account->count ? strings_text(strings, account->filter[0]) : "", *ranks = "";
    for (const struct range *range = job->selected.items; range < job->selected.items + job->selected.count; range++) {
        ranks = strings_text(strings,
                             strings_printf(strings, "%s%s%" PRIu64, ranks, *ranks ? "," : "--ranks ", range->first));
        if (range->last > range->first)
            ranks = strings_text(strings, strings_printf(strings, "%s-%" PRIu64, ranks, range->last));
    }
    return strings_text(strings, strings_printf(strings, "%s%s%s", ranks, *filter && *ranks ? " " : "", filter));
}

/* The rank's index in its group named pp; failing that, Megatron's order, in which the stage changes last. */
struct stage stage_of(const struct job_rank *rank)
{
    const struct profile *profile = &rank->profile;
    const struct group_run_table *runs = profile->group_run;
    struct stage stage = {-1, 0};
    for (row_id run = 0; run < runs->count; run++) {
        if (strcasecmp(text_of(profile, runs->name[run]), "pp") != 0)
            continue;
        for (uint32_t i = 0; i < runs->length[run]; i++, stage.count++)
            if (runs->first[run] + i * runs->stride[run] == rank->rank)
                stage.number = stage.count;
        if (run + 1 < runs->count && runs->hash[run + 1] == runs->hash[run])
            continue;
        if (stage.number >= 0)
            return stage;
        stage.count = 0;
    }
    json_t *arguments = json_loads(text_of(profile, *profile->identity->distributed_args), 0, NULL);
    int64_t count = json_integer_at(arguments, "pipeline_model_parallel_size", 1), world = *profile->identity->world;
    json_decref(arguments);
    bool fits = count > 0 && rank->rank >= 0 && rank->rank < world && world % count == 0;
    return fits ? (struct stage){rank->rank / (world / count), count} : (struct stage){0, 1};
}
