/* This rank's part in each collective, by which the ranks of a job are matched. */
#include "analyse/model/job.h"
#include "analyse/model/passes.h"
#include "analyse/model/steps.h"

/* The members of a larger group do not each wait for all others. */
#define LARGEST_MESH 64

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

/* The first wait for each peer ends when both are there, so the last of those ends at one time on all ranks. */
static int64_t time_until_gathered(const struct profile *profile, row_id part, row_id collective)
{
    const struct collective_task_table *parts = profile->collective_task;
    uint32_t members = profile->collective->rank_count[collective], answered = 0;
    uint64_t has_answered = 0;
    int64_t last = 0;
    if (members < 3 || members > LARGEST_MESH || !profile->task_role->count)
        return 0;
    for (; part < parts->count && parts->collective[part] == collective; part++) {
        uint32_t peer = parts->remote_rank[part];
        if (!profile->task_role->is_peer_wait[parts->task[part]] || peer >= members || has_answered >> peer & 1)
            continue;
        has_answered |= 1ULL << peer;
        answered++;
        last = MAX(last, profile->task->end[parts->task[part]] - profile->collective->start[collective]);
    }
    return answered == members - 1 ? last : 0;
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
    const struct stated_member_table *stated = profile->stated_member;
    struct key_map members = {.memory = profile->memory};
    for (row_id row = 0; row < stated->count; row++)
        *key_map_at(&members, key_of_pair(stated->device[row], stated->group_hash[row])) = stated->member[row];
    for (row_id collective = 0; collective < profile->collective->count; collective++) {
        uint64_t group =
            key_of_pair(profile->collective->device[collective], profile->collective->group_hash[collective]);
        row_id step = has_found_steps(profile) ? NO_ROW : step_at(&finder, profile->collective->start[collective]);
        struct collective_role_row role = {key_map_get(&members, group), NO_ID,
                                           step == NO_ROW ? NO_STRING : profile->step->label[step],
                                           time_until_gathered(profile, first_parts[collective], collective)};
        read_role(profile, first_parts[collective], collective, &role);
        collective_role_add(profile->collective_role, role);
    }
    key_map_free(&members);
    memory_free(profile->memory, first_parts);
    step_finder_free(&finder);
}
