/* The findings that name no culprit. Each is reported once, for the rank that it costs most. */
#include "analyse/findings/finder.h"
#include "analyse/findings/gains.h"

struct cost {
    enum finding_kind kind;
    double least_share; /* of the step */
    double (*measure)(const struct rank_means *rank, const struct cost *cost);
    /* What other findings have counted of it. May be NULL. */
    double (*explained)(const struct diagnosis *diagnosis, const struct rank_means *rank);
    unsigned stages; /* the bits of the idle stages that it sums */
    enum slowdown_kind slowdown;
    enum evidence evidence;
    unsigned work;  /* the bits of the kinds of work that cause it */
    bool is_excess; /* only the measured time of that work does, and not all of it */
};

static row_id slowdown_row(const struct rank_means *rank, const struct cost *cost)
{
    for (row_id row = 0; row < rank->profile->slowdown->count; row++)
        if (rank->profile->slowdown->kind[row] == cost->slowdown)
            return row;
    return NO_ROW;
}

static double slowdown_ms(const struct rank_means *rank, const struct cost *cost)
{
    row_id row = slowdown_row(rank, cost);
    return row == NO_ROW ? 0 : rank->profile->slowdown->ms[row];
}

static double idle_ms(const struct rank_means *rank, const struct cost *cost)
{
    double ms = 0;
    for (unsigned stage = 0; stage < STAGE_COUNT; stage++)
        ms += cost->stages >> stage & 1 ? rank->stages[stage] : 0;
    return ms;
}

/* A late rank's idle time is that finding's. */
static double own_idle_ms(const struct rank_means *rank, const struct cost *cost)
{
    return rank->late_idle_ms > 0 ? 0 : idle_ms(rank, cost);
}

static double bubble_ms(const struct rank_means *rank, const struct cost *cost)
{
    (void)cost;
    const struct peer_wait_table *waits = rank->profile->peer_wait;
    double ms = 0;
    for (row_id row = 0; row < waits->count; row++)
        ms += waits->exchange[row] == EXCHANGE_COLLECTIVE ? 0 : waits->ms[row];
    return MIN(ms, rank->parts[PART_PEER_WAIT]);
}

static double communication_ms(const struct rank_means *rank, const struct cost *cost)
{
    (void)cost;
    return rank->parts[PART_COMMUNICATION];
}

static double costliest(const struct diagnosis *diagnosis, enum finding_kind kind)
{
    return MAX(costliest_ms(diagnosis, kind), 0);
}

static double delay_by_others(const struct diagnosis *diagnosis)
{
    return MAX(costliest(diagnosis, FINDING_LATE_RANK), costliest(diagnosis, FINDING_UNTRACED_WAIT)) +
           costliest(diagnosis, FINDING_LATE_START) + costliest(diagnosis, FINDING_SLOW_KERNELS);
}

/* The waits of a pipeline grow by whatever slows one of its stages. */
static double explained_bubble(const struct diagnosis *diagnosis, const struct rank_means *rank)
{
    (void)rank;
    return delay_by_others(diagnosis) + costliest(diagnosis, FINDING_SLOW_LINK);
}

static bool is_named_as_delaying(const struct diagnosis *diagnosis, const struct rank_means *rank)
{
    for (row_id row = 0; row < diagnosis->findings->count; row++)
        if (diagnosis->findings->subject[row] == (size_t)(rank - diagnosis->ranks) &&
            diagnosis->findings->measured_on[row] != diagnosis->findings->subject[row])
            return true;
    return rank->slow_kernel_ms > 0;
}

/* Those who come early move their data twice over, so part of their wait for a late rank is communication. */
static double prolonged_transfer_ms(const struct diagnosis *diagnosis, const struct rank_means *rank,
                                    double otherwise_explained)
{
    const struct finding_table *findings = diagnosis->findings;
    double most = 0;
    for (row_id row = 0; row < findings->count; row++) {
        if (findings->subject[row] == NO_INDEX || findings->kind[row] != FINDING_LATE_RANK)
            continue;
        const struct rank_means *late = &diagnosis->ranks[findings->subject[row]];
        double longer = rank->parts[PART_COMMUNICATION] - otherwise_explained - late->parts[PART_COMMUNICATION];
        if (late->stage_of_pipeline == rank->stage_of_pipeline)
            most = MAX(most, MIN(longer, findings->ms[row] - rank->parts[PART_PEER_WAIT]));
    }
    return most;
}

/* Where collectives name no peers, the wait for a culprit is part of them. */
static double explained_communication(const struct diagnosis *diagnosis, const struct rank_means *rank)
{
    double congested = slowdown_ms(rank, &(struct cost){.slowdown = SLOWDOWN_NETWORK});
    double slowed = MAX(congested, costliest(diagnosis, FINDING_SLOW_LINK));
    if (rank->has_peers)
        return slowed + prolonged_transfer_ms(diagnosis, rank, slowed);
    double delay = is_named_as_delaying(diagnosis, rank) ? 0 : delay_by_others(diagnosis);
    return MAX(congested, costliest(diagnosis, FINDING_SLOW_LINK) + delay);
}

/*
 * Most kernels keep a pipe busy for half of their time, and reach a quarter of a roof. Kernels side by side lose no
 * more than they cover.
 */
static double kernel_loss_ms(const struct rank_means *rank, const struct cost *cost)
{
    (void)cost;
    const struct leading_kernel_table *leader = rank->profile->leading_kernel;
    if (!leader->count || *leader->lost_ms < *leader->ms * (*leader->pipe ? 0.5 : 0.75))
        return 0;
    return *leader->lost_ms * MIN(rank->parts[PART_COMPUTE] / *leader->ms, 1);
}

static double explained_kernel_loss(const struct diagnosis *diagnosis, const struct rank_means *rank)
{
    (void)diagnosis;
    return rank->slow_kernel_ms;
}

static const struct cost COSTS[] = {
    {FINDING_HOST_BOUND, 0.1, own_idle_ms, .stages = HOST_STAGES, .evidence = EVIDENCE_IDLE,
     .work = 1U << WORK_HOST | 1U << WORK_LAUNCH},
    {FINDING_DEVICE_GAPS, 0.05, own_idle_ms, .stages = 1U << STAGE_DEVICE, .evidence = EVIDENCE_IDLE,
     .work = 1U << WORK_LATENCY},
    {FINDING_UNEXPLAINED_IDLE, 0.1, own_idle_ms, .stages = 1U << STAGE_UNKNOWN, .evidence = EVIDENCE_IDLE,
     .work = 1U << WORK_UNKNOWN},
    {FINDING_DEVICES_TAKE_TURNS, 0.1, idle_ms, .stages = 1U << STAGE_OTHER_DEVICE, .evidence = EVIDENCE_IDLE},
    {FINDING_GC_PAUSE, 0.01, idle_ms, .stages = 1U << STAGE_GC, .evidence = EVIDENCE_IDLE, .work = 1U << WORK_GC},
    {FINDING_PIPELINE_BUBBLE, 0.1, bubble_ms, .explained = explained_bubble, .work = 1U << WORK_BUBBLE},
    {FINDING_EXPOSED_COMMUNICATION, 0.15, communication_ms, .explained = explained_communication,
     .work = COMMUNICATION_WORK},
    {FINDING_AI_CPU_KERNELS, 0.01, slowdown_ms, .slowdown = SLOWDOWN_AI_CPU, .evidence = EVIDENCE_KERNELS,
     .work = 1U << WORK_AI_CPU},
    {FINDING_FUSED_WAIT, 0.05, slowdown_ms, .slowdown = SLOWDOWN_FUSED_WAIT, .evidence = EVIDENCE_KERNELS},
    {FINDING_KERNEL_BOUND, 0.1, kernel_loss_ms, .explained = explained_kernel_loss, .evidence = EVIDENCE_KERNELS,
     .work = KERNEL_WORK, .is_excess = true},
    {FINDING_FREQUENCY_DROP, 0.01, slowdown_ms, .slowdown = SLOWDOWN_FREQUENCY, .work = 1U << WORK_KERNEL,
     .is_excess = true},
    {FINDING_NETWORK_CONGESTION, 0, slowdown_ms, .slowdown = SLOWDOWN_NETWORK, .work = COMMUNICATION_WORK,
     .is_excess = true},
    {FINDING_MEMORY_BANDWIDTH, 0.02, slowdown_ms, .slowdown = SLOWDOWN_MEMORY, .work = HOST_WORK, .is_excess = true},
};

/* A remedy is for the program, so it holds on all ranks; but what a late rank's host does is that finding's. */
static void add_causes(struct diagnosis *diagnosis, row_id row, const struct cost *cost)
{
    for (const struct rank_means *rank = diagnosis->ranks; rank < diagnosis->ranks + diagnosis->rank_count; rank++) {
        double excess = cost->is_excess ? cost->measure(rank, cost) : 0;
        bool is_late = cost->measure == own_idle_ms && rank->late_idle_ms > 0;
        string_id kernel = diagnosis->findings->kernel[row];
        if (kernel != NO_STRING && excess > 0 && kernel != *rank->profile->leading_kernel->type)
            continue;
        if (cost->work && rank->is_main && !is_late && (excess > 0 || !cost->is_excess))
            add_cause(diagnosis, row, (struct change){cost->work, kernel, .saved_ms = excess, .rank = rank->member});
        /* Where collectives name no peers, a pipeline's bubble counts as communication. */
        if (cost->kind == FINDING_EXPOSED_COMMUNICATION && !rank->has_peers)
            add_cause(diagnosis, row, (struct change){1U << WORK_BUBBLE, .rank = rank->member});
    }
}

static void add_finding(struct diagnosis *diagnosis, const struct cost *cost, const struct rank_means *worst,
                        size_t affected)
{
    double explained = cost->explained ? cost->explained(diagnosis, worst) : 0;
    struct finding_row finding =
        finding_of(diagnosis, cost->kind, cost->measure(worst, cost) - explained, worst, worst);
    finding.evidence = cost->evidence;
    finding.explained_ms = explained;
    finding.affected = (uint32_t)affected;
    finding.detail = slowdown_row(worst, cost);
    if (cost->kind == FINDING_KERNEL_BOUND)
        finding.kernel = *worst->profile->leading_kernel->type;
    add_causes(diagnosis, finding_add(diagnosis->findings, finding), cost);
}

void find_rank_costs(struct diagnosis *diagnosis)
{
    for (const struct cost *cost = COSTS; cost < COSTS + COUNT_OF(COSTS); cost++) {
        const struct rank_means *worst = NULL;
        double most = 0;
        size_t affected = 0;
        for (const struct rank_means *rank = diagnosis->ranks; rank < diagnosis->ranks + diagnosis->rank_count;
             rank++) {
            if (!rank->has_device || rank->is_underloaded)
                continue;
            double ms = cost->measure(rank, cost) - (cost->explained ? cost->explained(diagnosis, rank) : 0);
            if (ms <= 0 || ms < cost->least_share * rank->total)
                continue;
            affected++;
            worst = ms > most ? rank : worst;
            most = MAX(most, ms);
        }
        if (worst)
            add_finding(diagnosis, cost, worst, affected);
    }
}
