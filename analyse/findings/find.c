#include "analyse/findings/find.h"

#include "analyse/base/number.h"
#include "analyse/findings/advice.h"
#include "analyse/findings/finder.h"
#include "analyse/findings/gains.h"
#include "analyse/findings/leaks.h"
#include "analyse/findings/verdict.h"
#include "analyse/findings/wording.h"
#include "analyse/model/accounts.h"
#include "analyse/model/passes.h"
#include "analyse/model/sort.h"
#include "analyse/replay/replay.h"

static void (*const FINDERS[])(struct diagnosis *diagnosis) = {
    find_uneven_load,           find_slow_kernels, find_slow_links,        find_late_start, find_late_profiled_ranks,
    find_late_unprofiled_ranks, find_rank_costs,   find_unbalanced_stages, find_advice,
};

static bool has_left_out(const struct profile *profile, enum step_fate fate)
{
    return profile->left_out_step->count && memchr(profile->left_out_step->fate, fate, profile->left_out_step->count);
}

static struct rank_means means_of(const struct job_rank *member, const struct profile *profile)
{
    const struct step_account_table *steps = profile->step_account;
    const struct group_membership_table *memberships = profile->group_membership;
    struct rank_means means = {member,
                               profile,
                               member->rank,
                               .gaps = profile->account->gaps[0],
                               .has_device = profile->account->device[0] != NO_ID,
                               .is_main = profile->account->device[0] == member->profile.account->device[0],
                               .has_lost_steps = has_left_out(profile, STEP_LOST)};
    for (row_id step = 0; step < steps->count; step++) {
        means.total += steps->total_ms[step] / steps->count;
        for (unsigned part = 0; has_parts(&means) && part < PART_COUNT; part++)
            means.parts[part] += step_part_ms(steps, step, part) / steps->count;
    }
    for (row_id place = 0; means.has_device && place < profile->idle_location->count; place++)
        means.stages[MIN(profile->idle_location->stage[place], STAGE_COUNT - 1)] += profile->idle_location->ms[place];
    if (means.gaps & GAP_TIMELINE)
        means.stages[STAGE_UNKNOWN] = means.parts[PART_IDLE];
    for (row_id membership = 0; membership < memberships->count; membership++) {
        means.has_peers |= memberships->member[membership] != NO_ID;
        means.stage_of_pipeline |=
            (memberships->has_next_stage[membership] ? 1U : 0) | (memberships->has_previous_stage[membership] ? 2U : 0);
    }
    return means;
}

static void add_accounts(struct diagnosis *diagnosis, const struct job_rank *member)
{
    for (row_id account = 0; account < member->profile.account->count; account++) {
        const struct profile *profile = &member->profile;
        if (profile->account->count > 1) {
            struct profile *view = ALLOCATE(diagnosis->job->memory, struct profile, 1);
            *view = account_view(profile, account);
            profile = view;
        }
        diagnosis->steps_differ |= has_left_out(profile, STEP_LOST) || has_left_out(profile, STEP_SLOW_START);
        if (profile->step_account->count)
            diagnosis->ranks[diagnosis->rank_count++] = means_of(member, profile);
    }
}

static struct diagnosis find_all(const struct job *job, struct finding_table *findings)
{
    size_t accounts = 0;
    for (size_t i = 0; i < job->rank_count; i++)
        accounts += job->ranks[i].profile.account->count;
    struct diagnosis diagnosis = {job, ALLOCATE(job->memory, struct rank_means, accounts), .findings = findings};
    double *totals = ALLOCATE(job->memory, double, accounts);
    for (size_t i = 0; i < job->rank_count; i++)
        add_accounts(&diagnosis, &job->ranks[i]);
    for (size_t i = 0; i < diagnosis.rank_count; i++)
        totals[i] = diagnosis.ranks[i].total;
    if (diagnosis.rank_count) {
        diagnosis.step_ms = lower_median(job->memory, totals, diagnosis.rank_count);
        prepare_gains(&diagnosis);
        for (size_t i = 0; i < COUNT_OF(FINDERS); i++)
            FINDERS[i](&diagnosis);
        replay_gains(&diagnosis);
    }
    for (row_id row = 0; row < findings->count; row++) {
        findings->ms[row] = round_to(findings->ms[row], 6);
        findings->gain_ms[row] = round_to(findings->gain_ms[row], 6);
    }
    sort_largest_first(&findings->any, findings->ms);
    word_findings(&diagnosis);
    lend_remedies(&diagnosis);
    memory_free(job->memory, totals);
    return diagnosis;
}

struct diagnosis diagnose(const struct job *job)
{
    struct diagnosis diagnosis =
        find_all(job, (struct finding_table *)table_create(job->memory, &TABLE_SCHEMAS[TABLE_finding]));
    write_verdict(&diagnosis);
    if (server_of(job)) {
        row_id first = diagnosis.findings->count;
        find_server_costs(&diagnosis);
        word_server_findings(&diagnosis, first);
        sort_largest_first(&diagnosis.findings->any, diagnosis.findings->ms);
    }
    find_leak(&diagnosis);
    return diagnosis;
}

void rank_findings(struct profile *profile)
{
    struct job_rank alone = {.rank = profile->facts->rank, .profile = *profile};
    struct job job = {.memory = profile->memory, .strings = profile->strings, .ranks = &alone, .rank_count = 1};
    struct diagnosis diagnosis = find_all(&job, profile->finding);
    find_leak(&diagnosis);
    memory_free(job.memory, diagnosis.ranks);
    memory_free(job.memory, diagnosis.links);
    critical_path_free(&diagnosis.path);
}
