/*
 * A rank that began the only step of a capture long after the others, which wait for it meanwhile. Where there are more
 * steps, each rank leaves such a first step out by itself.
 */
#include "analyse/findings/finder.h"

#define LATE_START_SHARE 0.25
/* Ranks whose compute differs by more did not record the same work. */
#define SAME_WORK 0.1

static int64_t start_of(const struct diagnosis *diagnosis, const struct rank_means *rank)
{
    return job_time(diagnosis->job, rank->member, rank->profile->step_account->host_start[0]);
}

static bool has_one_step(const struct diagnosis *diagnosis, const struct rank_means *rank)
{
    return rank->is_main && rank->profile->group_membership->count && rank->profile->step_account->count == 1 &&
           !rank->profile->left_out_step->count &&
           (!rank->member->host || diagnosis->job->hosts[rank->member->host].is_tied);
}

static double waiting_ms(const struct rank_means *rank)
{
    return rank->parts[PART_PEER_WAIT] + rank->parts[PART_COMMUNICATION];
}

void find_late_start(struct diagnosis *diagnosis)
{
    const struct rank_means *end = diagnosis->ranks + diagnosis->rank_count, *late = NULL, *waiter = NULL;
    if (diagnosis->job->rank_count < 2)
        return;
    for (const struct rank_means *rank = diagnosis->ranks; rank < end; rank++)
        if (has_one_step(diagnosis, rank) && (!late || start_of(diagnosis, rank) > start_of(diagnosis, late)))
            late = rank;
    double most = 0;
    for (const struct rank_means *rank = diagnosis->ranks; late && rank < end; rank++) {
        if (!has_one_step(diagnosis, rank) ||
            (rank->stage_of_pipeline == late->stage_of_pipeline &&
             fabs(rank->parts[PART_COMPUTE] - late->parts[PART_COMPUTE]) > SAME_WORK * late->total))
            continue;
        double ms = MIN((double)(start_of(diagnosis, late) - start_of(diagnosis, rank)) / 1e6,
                        MIN(rank->total - late->total, waiting_ms(rank) - waiting_ms(late)));
        waiter = ms > most && ms >= LATE_START_SHARE * rank->total ? rank : waiter;
        most = waiter == rank ? ms : most;
    }
    if (!waiter)
        return;
    finding_add(diagnosis->findings, finding_of(diagnosis, FINDING_LATE_START, most, waiter, late));
}
