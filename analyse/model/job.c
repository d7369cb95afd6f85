#include "analyse/model/job.h"

const struct job_rank *job_find_rank(const struct job *job, int64_t rank)
{
    size_t low = 0, high = job->rank_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (job->ranks[middle].rank < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return rank != NO_RANK && low < job->rank_count && job->ranks[low].rank == rank ? &job->ranks[low] : NULL;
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
