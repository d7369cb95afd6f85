/* The findings that name no culprit. Each is reported once, for the rank that it costs most. */
#include "analyse/report/diagnose.h"

#define PLACES_NAMED 4

struct cost {
    const char *kind;
    double least_share; /* of the step */
    double (*measure)(const struct rank_means *rank, const struct cost *cost);
    const char *(*explain)(const struct diagnosis *diagnosis, const struct rank_means *rank, const struct cost *cost);
    const char *title, *lead; /* the lead stands between the rank and its time */
    const char *next;
    enum hindrance_kind hindrance;
};

static row_id hindrance_row(const struct rank_means *rank, const struct cost *cost)
{
    for (row_id row = 0; row < rank->profile->hindrance->count; row++)
        if (rank->profile->hindrance->kind[row] == cost->hindrance)
            return row;
    return NO_ROW;
}

static double hindrance_ms(const struct rank_means *rank, const struct cost *cost)
{
    row_id row = hindrance_row(rank, cost);
    return row == NO_ROW ? 0 : rank->profile->hindrance->ms[row];
}

static const char *hindrance_detail(const struct diagnosis *diagnosis, const struct rank_means *rank,
                                    const struct cost *cost)
{
    return PHRASE(diagnosis, ": %s.",
                  finding_text(diagnosis, rank->profile->hindrance->detail[hindrance_row(rank, cost)]));
}

/* A late rank's idle time is that finding's. */
static double host_bound_ms(const struct rank_means *rank, const struct cost *cost)
{
    (void)cost;
    return rank->late_idle_ms > 0 ? 0 : rank->parts[PART_IDLE] - rank->stages[STAGE_GC];
}

static const char *list_idle_places(const struct diagnosis *diagnosis, const struct rank_means *rank,
                                    const struct cost *cost)
{
    const struct idle_place_table *places = rank->profile->idle_place;
    const char *list = "";
    double rest = host_bound_ms(rank, cost), least = rest / 100;
    for (row_id row = 0, named = 0; row < places->count && named < PLACES_NAMED && places->ms[row] >= least; row++) {
        if (places->stage[row] == STAGE_GC)
            continue;
        list = PHRASE(diagnosis, "%s%s %s %s%s", list, named++ ? "," : ":", name_ms(diagnosis, places->ms[row]),
                      places->stage[row] == STAGE_UNKNOWN ? "" : "in ", name_place(diagnosis, rank, row));
        rest -= places->ms[row];
    }
    return rest >= least ? PHRASE(diagnosis, "%s, %s elsewhere.", list, name_ms(diagnosis, rest))
                         : PHRASE(diagnosis, "%s.", list);
}

static double gc_ms(const struct rank_means *rank, const struct cost *cost)
{
    (void)cost;
    return rank->stages[STAGE_GC];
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

static const struct cost COSTS[] = {
    {"host_bound", 0.1, host_bound_ms, list_idle_places, "device idle time", "the device idles for",
     .next = "Shorten the host code in the largest of these places: prefetch data, copy without blocking, and fuse or "
             "graph small operators."},
    {"gc_pause", 0.01, gc_ms, NULL, "lost to Python's garbage collector",
     "Python's garbage collector leaves the device idle for",
     .next =
         "Call gc.freeze() after start-up, or turn the collector off and call gc.collect() on all ranks in the same "
         "step."},
    {"pipeline_bubble", 0.1, bubble_ms, NULL, "spent waiting for other pipeline stages",
     "sends and receives wait for other pipeline stages for",
     .next = "Use more micro-batches or an interleaved schedule, and balance the stages."},
    {"exposed_communication", 0.15, communication_ms, qualify_communication, "communication that no compute hides",
     "communication runs with no compute beside it for",
     .next = "Overlap collectives with compute, or move less data in them."},
    {"ai_cpu_kernels", 0.01, hindrance_ms, hindrance_detail, "spent in AI CPU kernels",
     "the AI Cores wait for AI CPU kernels for",
     "Give these operators a data type that the AI Cores support (often int32 or float32), or replace them.",
     HINDRANCE_AI_CPU},
    {"frequency_drop", 0.01, hindrance_ms, hindrance_detail, "lost to a lowered AI Core frequency",
     "a falling AI Core frequency costs up to", "Check that NPU's temperature and power limit with npu-smi.",
     HINDRANCE_FREQUENCY},
    {"network_congestion", 0, hindrance_ms, hindrance_detail, "communication over a congested network",
     "the network port is congested during communication that takes",
     "Check the switch's PFC and ECN counters, and whether flows share an uplink; network.csv has the periods.",
     HINDRANCE_NETWORK},
    {"memory_bandwidth", 0.02, hindrance_ms, hindrance_detail, "idle time that coincides with host memory traffic",
     "peaks of host memory traffic coincide with extra idle time of",
     "Bind each rank and its data loaders to the NUMA node of its NPU, and copy less on the host; "
     "memory_bandwidth.csv has the periods.",
     HINDRANCE_MEMORY},
};

/* The waits of a pipeline grow by whatever slows one of its stages. */
static double explained_part(const struct diagnosis *diagnosis, const struct cost *cost, row_id culprits)
{
    double most = cost->measure == communication_ms ? diagnosis->drawn_out_ms : 0;
    for (row_id row = 0; row < culprits; row++) {
        bool is_link = diagnosis->findings->source[row] != NO_INTEGER;
        if (cost->measure == bubble_ms || (cost->measure == communication_ms && is_link))
            most = MAX(most, diagnosis->findings->ms[row]);
    }
    return most;
}

void find_rank_costs(struct diagnosis *diagnosis)
{
    row_id culprits = diagnosis->findings->count;
    for (const struct cost *cost = COSTS; cost < COSTS + COUNT_OF(COSTS); cost++) {
        const struct rank_means *worst = NULL;
        double most = 0, explained = explained_part(diagnosis, cost, culprits);
        size_t affected = 0;
        for (const struct rank_means *rank = diagnosis->ranks; rank < diagnosis->ranks + diagnosis->rank_count;
             rank++) {
            double ms = rank->has_device && !rank->is_light ? cost->measure(rank, cost) - explained : 0;
            if (ms <= 0 || ms < cost->least_share * rank->total)
                continue;
            affected++;
            worst = ms > most ? rank : worst;
            most = MAX(most, ms);
        }
        if (!worst)
            continue;
        struct finding_row finding = finding_of(diagnosis, cost->kind, most);
        finding.rank = worst->rank == NO_RANK ? NO_INTEGER : worst->rank;
        finding.title = SAY(diagnosis, "%s", cost->title);
        finding.text = SAY(diagnosis, "%s %s%s, %s %s a step%s%s", worst->rank == NO_RANK ? "In" : "On",
                           name_rank(diagnosis, worst->rank),
                           affected > 1 ? PHRASE(diagnosis, ", the worst of %zu affected", affected) : "", cost->lead,
                           name_ms(diagnosis, most), cost->explain ? cost->explain(diagnosis, worst, cost) : ".",
                           explained > 0 ? PHRASE(diagnosis, " That leaves out %s that a culprit explains.",
                                                  name_ms(diagnosis, explained))
                                         : "");
        finding.next = SAY(diagnosis, "%s",
                           cost->measure == communication_ms && !worst->has_peers
                               ? "Collect at level 1, which tells waiting from transfer."
                               : cost->next);
        finding_add(diagnosis->findings, finding);
    }
}
