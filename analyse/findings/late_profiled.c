/*
 * Finds the late ranks among those that have data.
 *
 * Waits alone blame the wrong rank, because a delay travels. Say rank 5 loads data for 15 ms, rank 4 waits for it in
 * their tensor group, and rank 0 then waits for rank 4 in their data group: rank 0's records blame rank 4. But rank 4
 * spent those 15 ms waiting, and only rank 5 spent them on its own. So each rank's own time, idle and computing, is
 * held against a baseline, the median of comparable ranks:
 *
 *     rank   idle   waiting   excess over the baseline of 0.4
 *        0    0.4      14.5        0
 *        4    0.5      15.1      0.1
 *        5   15.6       0.1     15.2   <- a suspect
 *
 * A suspect is late if another rank waits for it. The finding's time is the longest such wait, and at most the excess.
 * Where one location holds most of the excess, the finding names it. Collectives without peers (level 0) show a wait
 * only as a longer collective, so there the suspect must also stall in one location.
 */
#include "analyse/findings/gains.h"
#include "analyse/findings/wait_graph.h"
#include "analyse/model/sort.h"

#define LOCATIONS_COMPARED 8
#define KINDS_OF_WORK (2 * PIPELINE_STAGES)
#define LONGEST_CHAIN 64

/* How much more than the baseline a rank spends on its own. */
struct excess {
    double idle, compute, usual_idle;
    double before_receive; /* of the idle time: what may be hidden in a pipeline's bubble */
    row_id location;       /* the largest part of the idle time, or NO_ROW */
    double location_ms, usual_location_ms;
};

/* Garbage collection strikes each rank in turn, and is a finding of its own. */
static double own_idle(const struct rank_means *rank)
{
    return rank->parts[PART_IDLE] - rank->stages[STAGE_GC] - rank->stages[STAGE_OTHER_DEVICE];
}

/* Fused kernels last as long as the peers make them, so a rank that has any is not compared. */
static double own_compute(const struct rank_means *rank)
{
    const struct kernel_group_table *groups = rank->profile->kernel_group;
    for (row_id row = 0; row < groups->count; row++)
        if (groups->communicates[row])
            return 0;
    return rank->parts[PART_COMPUTE] - rank->slow_kernel_ms;
}

static double idle_at(const struct rank_means *rank, string_id location)
{
    const struct idle_location_table *locations = rank->profile->idle_location;
    for (row_id row = 0; row < locations->count; row++)
        if (locations->place[row] == location)
            return locations->ms[row];
    return 0;
}

/* The comparable ranks, and their medians: those of one stage and load or, for a rank alone there, all of its load. */
struct baseline {
    const struct rank_means **ranks;
    size_t count;
    double *values; /* room for one of each */
    bool do_same_work;
    double idle, compute, total;
};

static bool takes_part(const struct rank_means *rank)
{
    return rank->has_device && rank->is_main;
}

static bool knows_locations(const struct rank_means *rank)
{
    return !(rank->profile->account->losses[0] & LOSS_HOST_CAUSE) && !(rank->gaps & (GAP_LAUNCHES | GAP_TIMELINE));
}

static unsigned work_of(const struct rank_means *rank)
{
    return 2 * rank->stage_of_pipeline + rank->is_underloaded;
}

static struct baseline baseline_of(const struct wait_graph *graph, unsigned work)
{
    const struct diagnosis *diagnosis = graph->diagnosis;
    struct memory *memory = diagnosis->job->memory;
    struct baseline baseline = {.ranks = ALLOCATE(memory, const struct rank_means *, diagnosis->rank_count),
                                .values = ALLOCATE(memory, double, diagnosis->rank_count)};
    const struct rank_means *end = diagnosis->ranks + diagnosis->rank_count;
    size_t at_work = 0;
    for (const struct rank_means *rank = diagnosis->ranks; rank < end; rank++)
        at_work += takes_part(rank) && work_of(rank) == work;
    baseline.do_same_work = at_work > 1;
    for (const struct rank_means *rank = diagnosis->ranks; at_work && rank < end; rank++)
        if (takes_part(rank) && (baseline.do_same_work ? work_of(rank) == work : rank->is_underloaded == work % 2))
            baseline.ranks[baseline.count++] = rank;
    if (!baseline.count)
        return baseline;
    for (size_t i = 0; i < baseline.count; i++)
        baseline.values[i] = own_idle(baseline.ranks[i]);
    baseline.idle = lower_median(memory, baseline.values, baseline.count);
    for (size_t i = 0; i < baseline.count; i++)
        baseline.values[i] = own_compute(baseline.ranks[i]);
    baseline.compute = lower_median(memory, baseline.values, baseline.count);
    for (size_t i = 0; i < baseline.count; i++)
        baseline.values[i] = baseline.ranks[i]->total;
    baseline.total = lower_median(memory, baseline.values, baseline.count);
    return baseline;
}

/* Without step marks, what a longer window alone may add to any part of a rank's time. */
static double longer_window_ms(const struct rank_means *rank, const struct baseline *baseline)
{
    return rank->profile->account->has_marks[0] ? 0 : MAX(rank->total - baseline->total, 0);
}

static struct excess rough_excess(const struct wait_graph *graph, const struct rank_means *rank,
                                  const struct baseline *baseline)
{
    struct excess excess = {.usual_idle = baseline->idle, .location = NO_ROW};
    if (!takes_part(rank))
        return excess;
    double excused = longer_window_ms(rank, baseline), compute = own_compute(rank) - baseline->compute - excused;
    excess.idle = MAX(own_idle(rank) - baseline->idle - excused, 0);
    if (baseline->do_same_work && rank->has_peers && compute >= STRICTER * graph->notable)
        excess.compute = compute;
    return excess;
}

/* The hosts of ranks that wait run ahead meanwhile, and idle less all over. So one location that stands out says more.
 */
static void locate_excess(const struct wait_graph *graph, const struct rank_means *rank,
                          const struct baseline *baseline, struct excess *excess)
{
    const struct idle_location_table *locations = rank->profile->idle_location;
    for (row_id row = 0; knows_locations(rank) && row < MIN(locations->count, LOCATIONS_COMPARED); row++) {
        size_t count = 0;
        for (size_t i = 0; i < baseline->count; i++)
            if (knows_locations(baseline->ranks[i]) &&
                baseline->ranks[i]->profile->account->has_operators[0] == rank->profile->account->has_operators[0])
                baseline->values[count++] = idle_at(baseline->ranks[i], locations->place[row]);
        double usual = lower_median(graph->diagnosis->job->memory, baseline->values, count);
        if (locations->stage[row] != STAGE_GC && locations->stage[row] != STAGE_OTHER_DEVICE &&
            locations->ms[row] - usual > excess->location_ms - excess->usual_location_ms) {
            excess->location = row;
            excess->location_ms = locations->ms[row];
            excess->usual_location_ms = usual;
        }
    }
    if (excess->location == NO_ROW)
        return;
    double at_location = excess->location_ms - excess->usual_location_ms;
    if (at_location >= excess->idle / 2)
        excess->idle = at_location;
    excess->before_receive = excess->idle * locations->before_receive_ms[excess->location] / excess->location_ms;
}

static bool is_member_of(const struct rank_means *rank, string_id group)
{
    const struct group_membership_table *memberships = rank->profile->group_membership;
    for (row_id membership = 0; membership < memberships->count; membership++)
        if (memberships->group_hash[membership] == group)
            return true;
    return false;
}

/* A receiver waits out the pipeline's bubble too, so no more than `most_receiving` of its wait counts. */
static struct waiting worst_waiting_for(const struct wait_graph *graph, uint32_t late, double most_receiving)
{
    const struct rank_means *ranks = graph->diagnosis->ranks;
    struct waiting worst = {.longest = NO_ROW};
    for (const struct edge *edge = graph->edges, *end = edge + graph->edge_count; edge < end;) {
        struct waiting waiting = {&ranks[edge->waiter], .longest = NO_ROW};
        const struct peer_wait_table *waits = waiting.waiter->profile->peer_wait;
        double receiving = 0;
        for (; edge < end && &ranks[edge->waiter] == waiting.waiter; edge++) {
            row_id row = edge->row;
            if (edge->peer == late && waits->exchange[row] == EXCHANGE_RECEIVE)
                receiving += waits->ms[row];
            if (edge->peer == late)
                add_wait(&waiting, row, waits->exchange[row] == EXCHANGE_RECEIVE ? 0 : waits->ms[row]);
            /* A member without data that came only just behind the others was most likely held up by this rank. */
            else if (edge->peer == NO_INDEX && edge->waiter != late &&
                     waits->alone_ms[row] < ALONE_SHARE * waits->ms[row] &&
                     is_member_of(&ranks[late], waits->group_hash[row]))
                waiting.ms += waits->ms[row] - waits->alone_ms[row];
        }
        waiting.ms = MIN(waiting.ms + MIN(receiving, most_receiving), waiting.waiter->parts[PART_PEER_WAIT]);
        worst = waiting.ms > worst.ms ? waiting : worst;
    }
    return worst;
}

/* Where collectives do not name their peers, a wait shows only as a longer collective. */
static struct waiting longest_communication(const struct diagnosis *diagnosis, const struct rank_means *late)
{
    struct waiting worst = {.longest = NO_ROW};
    for (const struct rank_means *rank = diagnosis->ranks; rank < diagnosis->ranks + diagnosis->rank_count; rank++)
        if (rank->parts[PART_COMMUNICATION] - late->parts[PART_COMMUNICATION] > worst.ms)
            worst = (struct waiting){rank, rank->parts[PART_COMMUNICATION] - late->parts[PART_COMMUNICATION],
                                     .longest = NO_ROW};
    return worst;
}

/* Follows the waits of at least a quarter of `ms` outwards from the late rank. */
static void count_waiters(const struct wait_graph *graph, uint32_t late, double ms, struct finding_row *finding)
{
    const struct diagnosis *diagnosis = graph->diagnosis;
    uint8_t *distance = ALLOCATE(diagnosis->job->memory, uint8_t, diagnosis->rank_count);
    size_t direct = 0, reached = 0;
    distance[late] = 1;
    for (uint8_t round = 1; round < LONGEST_CHAIN; round++) {
        size_t before = reached;
        for (const struct edge *edge = graph->edges; edge < graph->edges + graph->edge_count; edge++) {
            if (edge->peer == NO_INDEX || distance[edge->peer] != round || distance[edge->waiter] ||
                diagnosis->ranks[edge->waiter].profile->peer_wait->ms[edge->row] < ms / 4)
                continue;
            distance[edge->waiter] = round + 1;
            direct += round == 1;
            reached++;
        }
        if (reached == before)
            break;
    }
    memory_free(diagnosis->job->memory, distance);
    finding->affected = (uint32_t)direct;
    finding->affected_indirectly = (uint32_t)(reached - direct);
}

static void add_excess(struct finding_row *finding, const struct rank_means *rank, const struct excess *excess)
{
    const struct step_account_table *steps = rank->profile->step_account;
    finding->evidence = excess->compute > excess->idle ? EVIDENCE_KERNELS : EVIDENCE_IDLE;
    finding->found_ms = MAX(excess->compute, excess->idle);
    if (excess->compute > excess->idle || excess->location == NO_ROW)
        return;
    finding->detail = excess->location;
    finding->found_ms = excess->location_ms;
    finding->usual_ms = excess->usual_location_ms;
    for (row_id step = 0; step < steps->count; step++)
        finding->occurrences += steps->idle_ms[step] >= excess->usual_idle + excess->idle / 2;
    finding->occurrences = MAX(finding->occurrences, 1);
}

/* Those who come early move their data twice over: among themselves, and then with the late rank. */
static double prolonged_transfer_ms(const struct waiting *waiting, const struct rank_means *late, double delay)
{
    if (!late->has_peers || waiting->waiter->stage_of_pipeline != late->stage_of_pipeline)
        return 0;
    double longer = waiting->waiter->parts[PART_COMMUNICATION] - late->parts[PART_COMMUNICATION];
    return MAX(MIN(longer, delay - waiting->ms), 0);
}

static void judge_profiled_rank(struct wait_graph *graph, uint32_t late, const struct baseline *baseline)
{
    struct diagnosis *diagnosis = graph->diagnosis;
    struct rank_means *rank = &diagnosis->ranks[late];
    struct excess excess = rough_excess(graph, rank, baseline);
    locate_excess(graph, rank, baseline, &excess);
    double delay = excess.idle + excess.compute;
    struct waiting waiting = rank->has_peers ? worst_waiting_for(graph, late, delay - excess.before_receive)
                                             : longest_communication(diagnosis, rank);
    waiting.ms = MIN(waiting.ms, delay);
    bool stalls = excess.location_ms - excess.usual_location_ms >= STRICTER * graph->notable &&
                  excess.location_ms >= STRICTER * excess.usual_location_ms;
    bool is_awaited = waiting.waiter && waiting.ms >= graph->notable;
    /* Where ranks count different steps, a stall that they all have can show on some of them only. */
    if (rank->has_peers ? !is_awaited && (!stalls || diagnosis->steps_differ) : !stalls || !is_awaited)
        return;
    rank->late_idle_ms = excess.idle;
    double prolonged = is_awaited ? prolonged_transfer_ms(&waiting, rank, delay) : 0;
    struct finding_row finding =
        finding_of(diagnosis, FINDING_LATE_RANK, waiting.ms + prolonged, is_awaited ? waiting.waiter : rank, rank);
    finding.prolonged_ms = prolonged >= graph->notable ? prolonged : 0;
    add_excess(&finding, rank, &excess);
    if (is_awaited)
        count_waiters(graph, late, waiting.ms, &finding);
    row_id row = finding_add(diagnosis->findings, finding);
    if (excess.compute > 0)
        add_cause(diagnosis, row, (struct change){KERNEL_WORK, .saved_ms = excess.compute, .rank = rank->member});
    if (excess.idle > 0 && knows_locations(rank))
        add_slow_host_causes(diagnosis, row, rank,
                             (struct comparable_ranks){baseline->ranks, baseline->count, baseline->do_same_work},
                             finding.detail);
    else if (excess.idle > 0)
        add_cause(diagnosis, row,
                  (struct change){HOST_WORK | 1U << WORK_UNKNOWN, .saved_ms = excess.idle, .rank = rank->member});
}

void find_late_profiled_ranks(struct diagnosis *diagnosis)
{
    struct wait_graph waits = wait_graph_of(diagnosis), *graph = &waits;
    struct memory *memory = diagnosis->job->memory;
    struct baseline baselines[KINDS_OF_WORK];
    for (unsigned work = 0; work < KINDS_OF_WORK; work++)
        baselines[work] = baseline_of(graph, work);
    struct sort_item *suspects = ALLOCATE(memory, struct sort_item, diagnosis->rank_count);
    size_t count = 0;
    for (uint32_t i = 0; i < diagnosis->rank_count; i++) {
        const struct rank_means *rank = &diagnosis->ranks[i];
        struct excess excess = rough_excess(graph, rank, &baselines[work_of(rank)]);
        if (excess.idle + excess.compute >= graph->notable && rank->profile->group_membership->count)
            suspects[count++] = (struct sort_item){~real_key(excess.idle + excess.compute), i};
    }
    sort_items(memory, suspects, count);
    for (size_t i = 0; i < MIN(count, MOST_CULPRITS); i++)
        judge_profiled_rank(graph, suspects[i].row, &baselines[work_of(&diagnosis->ranks[suspects[i].row])]);
    memory_free(memory, suspects);
    memory_free(memory, graph->edges);
    for (unsigned work = 0; work < KINDS_OF_WORK; work++) {
        memory_free(memory, baselines[work].ranks);
        memory_free(memory, baselines[work].values);
    }
}
