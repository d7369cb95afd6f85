/* The findings that name no culprit. Each is reported once, for the rank that it costs most. */
#include "analyse/findings/find.h"

#include <inttypes.h>

#define PLACES_NAMED 4
/* Queued kernels follow each other within about 1 µs. From this many on, something runs between them. */
#define LONG_QUEUED_GAP_US 10
#define HOST_STAGES (1U << STAGE_HOST | 1U << STAGE_QUEUE | 1U << STAGE_LAUNCH)

struct cost {
    const char *kind;
    double least_share; /* of the step */
    double (*measure)(const struct rank_means *rank, const struct cost *cost);
    const char *title, *lead; /* the lead stands between the rank and its time */
    /* What other findings have counted of it. This and the next two may be NULL. */
    double (*explained)(const struct diagnosis *diagnosis, const struct rank_means *rank);
    const char *(*explain)(const struct diagnosis *diagnosis, const struct rank_means *rank, const struct cost *cost);
    const char *(*advise)(const struct rank_means *rank); /* gives NULL where `next` fits */
    const char *tail, *next;                              /* without `explain`, the tail ends the sentence */
    unsigned stages;                                      /* the bits of those that it sums */
    enum slowdown_kind slowdown;
    enum evidence evidence;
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

static const char *slowdown_detail(const struct diagnosis *diagnosis, const struct rank_means *rank,
                                   const struct cost *cost)
{
    return PHRASE(diagnosis, ": %s.",
                  finding_text(diagnosis, rank->profile->slowdown->detail[slowdown_row(rank, cost)]));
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

static const char *list_idle_locations(const struct diagnosis *diagnosis, const struct rank_means *rank,
                                       const struct cost *cost)
{
    const struct idle_location_table *places = rank->profile->idle_location;
    const char *list = "";
    double rest = idle_ms(rank, cost), least = rest / 100;
    for (row_id row = 0, named = 0; row < places->count && named < PLACES_NAMED && places->ms[row] >= least; row++) {
        if (!(cost->stages >> places->stage[row] & 1))
            continue;
        list = PHRASE(diagnosis, "%s%s %s in %s", list, named++ ? "," : ":", name_ms(diagnosis, places->ms[row]),
                      name_place(diagnosis, rank, row));
        rest -= places->ms[row];
    }
    if (rest >= least)
        list = PHRASE(diagnosis, "%s, %s elsewhere", list, name_ms(diagnosis, rest));
    const struct account_table *account = rank->profile->account;
    return PHRASE(diagnosis, "%s.%s", list,
                  account->has_operators[0] ? ""
                  : account->losses[0] & LOSS_HOST_CAUSE
                      ? " The records of what the host did then are damaged."
                      : " No operators were recorded, so what the host did is unknown.");
}

static const char *advise_on_host(const struct rank_means *rank)
{
    const double *stages = rank->stages;
    if (stages[STAGE_LAUNCH] > MAX(stages[STAGE_HOST], stages[STAGE_QUEUE]))
        return "Launch fewer kernels: fuse small operators, or capture them as a graph. Single launches that take "
               "long are usually compiling.";
    if (stages[STAGE_QUEUE] > stages[STAGE_HOST])
        return "Give the task queue's thread a core of its own (CPU_AFFINITY_CONF=2), and launch fewer kernels.";
    return rank->profile->account->has_operators[0]
               ? NULL
               : "Collect again with operators and stacks (ProfilerActivity.CPU and with_stack=True, or npucollect "
                 "--torch --with-stack), to see what the host does between launches.";
}

static bool has_l2_gaps(const struct rank_means *rank)
{
    const struct queued_gap_table *gaps = rank->profile->queued_gap;
    return rank->profile->account->has_l2_counters[0] && gaps->count && gaps->median_us[0] >= LONG_QUEUED_GAP_US;
}

static const char *describe_queued_gaps(const struct diagnosis *diagnosis, const struct rank_means *rank,
                                        const struct cost *cost)
{
    (void)cost;
    const struct queued_gap_table *gaps = rank->profile->queued_gap;
    const char *text = " between the launch of work and its start. That is not host code";
    if (!has_l2_gaps(rank) && (!gaps->count || gaps->ms[0] < rank->stages[STAGE_DEVICE] / 4))
        return PHRASE(diagnosis, "%s.", text);
    return PHRASE(diagnosis, "%s: %" PRId64 " task%s already queued, and waited %.3g µs at the median%s.", text,
                  gaps->gaps[0], gaps->gaps[0] == 1 ? " was" : "s were", gaps->median_us[0],
                  has_l2_gaps(rank) ? ", most likely for the profiler to read the L2 counters" : "");
}

static const char *advise_on_device_gaps(const struct rank_means *rank)
{
    return has_l2_gaps(rank) ? "Collect again without the L2 counters (l2_cache=False)." : NULL;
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

static const char *qualify_communication(const struct diagnosis *diagnosis, const struct rank_means *rank,
                                         const struct cost *cost)
{
    (void)diagnosis, (void)cost;
    return rank->has_peers ? "." : ", which includes any wait for other ranks.";
}

static const char *advise_on_communication(const struct rank_means *rank)
{
    if (rank->profile->account->losses[0] & LOSS_NAMES)
        return "Collect again, and let the profiler stop, so that it writes the names that tell waiting from transfer.";
    return rank->has_peers ? NULL : "Collect at level 1, which tells waiting from transfer.";
}

static double costliest(const struct diagnosis *diagnosis, const char *kind)
{
    double most = 0;
    for (row_id row = 0; row < diagnosis->findings->count; row++)
        if (text_equal(finding_text(diagnosis, diagnosis->findings->kind[row]), kind))
            most = MAX(most, diagnosis->findings->ms[row]);
    return most;
}

static double delay_by_others(const struct diagnosis *diagnosis)
{
    return MAX(costliest(diagnosis, "late_rank"), costliest(diagnosis, "untraced_wait")) +
           costliest(diagnosis, "late_start") + costliest(diagnosis, "slow_kernels");
}

/* The waits of a pipeline grow by whatever slows one of its stages. */
static double explained_bubble(const struct diagnosis *diagnosis, const struct rank_means *rank)
{
    (void)rank;
    return delay_by_others(diagnosis) + costliest(diagnosis, "slow_link");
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
        if (findings->subject[row] == NO_INDEX ||
            !text_equal(finding_text(diagnosis, findings->kind[row]), "late_rank"))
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
    double slowed = MAX(congested, costliest(diagnosis, "slow_link"));
    if (rank->has_peers)
        return slowed + prolonged_transfer_ms(diagnosis, rank, slowed);
    return MAX(congested, is_named_as_delaying(diagnosis, rank) ? 0 : delay_by_others(diagnosis));
}

static const struct cost COSTS[] = {
    {"host_bound", 0.1, own_idle_ms, "device idle time, while the host prepares work",
     "the device waits for the host for", .explain = list_idle_locations, .advise = advise_on_host,
     .next = "Shorten the host code in the largest of these places: prefetch data, copy without blocking, and fuse or "
             "graph small operators.",
     .stages = HOST_STAGES, .evidence = EVIDENCE_IDLE},
    {"device_gaps", 0.05, own_idle_ms, "device idle time between the launch of work and its start",
     "the device idles for", .explain = describe_queued_gaps, .advise = advise_on_device_gaps,
     .next = "Look in the trace for waits on other streams' events. If there are none, run fewer and larger kernels.",
     .stages = 1U << STAGE_DEVICE, .evidence = EVIDENCE_IDLE},
    {"unexplained_idle", 0.1, own_idle_ms, "device idle time of unknown cause", "the device idles for",
     .tail = " before work whose launch was not recorded.",
     .next = "Collect again with CANN's API calls, and start profiling before the graph is captured or loaded.",
     .stages = 1U << STAGE_UNKNOWN, .evidence = EVIDENCE_IDLE},
    {"devices_take_turns", 0.1, idle_ms, "idle time while another NPU of the process computes", "the device idles for",
     .tail = " while another NPU of the process computes.",
     .next = "Give the NPUs work at the same time: divide the batch among them, or pipeline it.",
     .stages = 1U << STAGE_OTHER_DEVICE, .evidence = EVIDENCE_IDLE},
    {"gc_pause", 0.01, idle_ms, "lost to Python's garbage collector",
     "Python's garbage collector leaves the device idle for",
     .next = "Call gc.freeze() after start-up, or turn the collector off and call gc.collect() on all ranks in the "
             "same step.",
     .stages = 1U << STAGE_GC, .evidence = EVIDENCE_IDLE},
    {"pipeline_bubble", 0.1, bubble_ms, "spent waiting for other pipeline stages",
     "sends and receives wait for other pipeline stages for", explained_bubble,
     .next = "Use more micro-batches or an interleaved schedule, and balance the stages."},
    {"exposed_communication", 0.15, communication_ms, "communication that no compute hides",
     "communication runs with no compute beside it for", explained_communication, qualify_communication,
     advise_on_communication, .next = "Overlap collectives with compute, or move less data in them."},
    {"ai_cpu_kernels", 0.01, slowdown_ms, "spent in AI CPU kernels", "the AI Cores wait for AI CPU kernels for",
     .explain = slowdown_detail,
     .next = "Give these operators a data type that the AI Cores support (often int32 or float32), or replace them.",
     .slowdown = SLOWDOWN_AI_CPU, .evidence = EVIDENCE_KERNELS},
    {"frequency_drop", 0.01, slowdown_ms, "lost to a lowered AI Core frequency",
     "a falling AI Core frequency costs up to", .explain = slowdown_detail,
     .next = "Check that NPU's temperature and power limit with npu-smi.", .slowdown = SLOWDOWN_FREQUENCY},
    {"network_congestion", 0, slowdown_ms, "communication over a congested network",
     "the network port is congested during communication that takes", .explain = slowdown_detail,
     .next = "Check the switch's PFC and ECN counters, and whether flows share an uplink; network.csv has the periods.",
     .slowdown = SLOWDOWN_NETWORK},
    {"memory_bandwidth", 0.02, slowdown_ms, "idle time that coincides with host memory traffic",
     "peaks of host memory traffic coincide with a part of the idle time,", .explain = slowdown_detail,
     .next = "Bind each rank and its data loaders to the NUMA node of its NPU, and copy less on the host; "
             "memory_bandwidth.csv has the periods.",
     .slowdown = SLOWDOWN_MEMORY},
};

static void report_cost(struct diagnosis *diagnosis, const struct cost *cost, const struct rank_means *worst,
                        size_t affected)
{
    double explained = cost->explained ? cost->explained(diagnosis, worst) : 0;
    const char *advice = cost->advise ? cost->advise(worst) : NULL;
    struct finding_row finding =
        finding_of(diagnosis, cost->kind, cost->measure(worst, cost) - explained, worst, worst);
    finding.evidence = cost->evidence;
    finding.title = SAY(diagnosis, "%s", cost->title);
    finding.text = SAY(
        diagnosis, "%s %s%s, %s %s%s%s%s", worst->rank == NO_RANK && diagnosis->rank_count == 1 ? "In" : "On",
        name_account(diagnosis, worst), affected > 1 ? PHRASE(diagnosis, ", the worst of %zu affected", affected) : "",
        cost->lead, name_ms(diagnosis, finding.ms), per_step(worst),
        cost->explain ? cost->explain(diagnosis, worst, cost)
        : cost->tail  ? cost->tail
                      : ".",
        explained >= finding.ms / 100
            ? PHRASE(diagnosis, " That leaves out %s that other findings explain.", name_ms(diagnosis, explained))
            : "");
    finding.next = SAY(diagnosis, "%s", advice ? advice : cost->next);
    finding_add(diagnosis->findings, finding);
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
            report_cost(diagnosis, cost, worst, affected);
    }
}
