/*
 * Finds the late ranks that have no data, and are known only by the waits for them.
 *
 * The last to arrive in a collective may have been held up in another of its groups. If rank 0 meets rank 1 in a
 * tensor group and later rank 4 in a data group, a wait for rank 1 is rank 1's doing, as nothing came before it in the
 * step. A wait for rank 4 may be the doing of rank 4's own tensor peer. So a rank is a culprit only for waits that come
 * before the step has used a second group; the other waits are reported without one.
 */
#include "analyse/findings/gains.h"
#include "analyse/findings/wait_graph.h"
#include "analyse/model/sort.h"

/* A peer without data, and the rank that waits longest for it. */
struct absentee {
    int64_t rank;
    struct waiting worst, current;
    size_t waiters;
};

static bool is_unselected(const struct job *job, int64_t rank)
{
    size_t passed = count_at_most(job->unselected, job->unselected_count, rank);
    return passed && job->unselected[passed - 1] == rank;
}

static bool has_capture(const struct job *job, int64_t rank)
{
    for (size_t i = 0; i < job->absent_count; i++)
        if (job->absent[i].rank == rank)
            return true;
    return job_find_rank(job, rank) != NULL;
}

/* What --ranks hides can be looked at, so it gets no blame unless there is no other group at all. */
static bool is_culprit(const struct diagnosis *diagnosis, const struct absentee *absentee)
{
    const struct waiting *worst = &absentee->worst;
    return is_unselected(diagnosis->job, absentee->rank) ? worst->waiter->profile->group_membership->count == 1
                                                         : worst->first_group_ms >= worst->ms / 2;
}

static void add_finding(struct diagnosis *diagnosis, enum finding_kind kind, const struct absentee *absentee)
{
    const struct waiting *worst = &absentee->worst;
    struct finding_row finding =
        finding_of(diagnosis, kind, worst->ms, worst->waiter, kind == FINDING_LATE_RANK ? NULL : worst->waiter);
    if (kind == FINDING_LATE_RANK) {
        finding.rank = absentee->rank == NO_RANK ? NO_INTEGER : absentee->rank;
        finding.gain_ms = worst->alone_ms;
    }
    finding.detail = worst->longest;
    finding.occurrences = worst->waiter->profile->peer_wait->steps[worst->longest];
    finding.affected = (uint32_t)absentee->waiters;
    finding.absence = is_unselected(diagnosis->job, absentee->rank)                              ? PEER_UNSELECTED
                      : absentee->rank != NO_RANK && has_capture(diagnosis->job, absentee->rank) ? PEER_UNUSABLE
                                                                                                 : PEER_NOT_PROFILED;
    const struct peer_wait_table *waits = worst->waiter->profile->peer_wait;
    int64_t peer = job_peer_key(diagnosis->job, worst->waiter->member, waits->group_hash[worst->longest],
                                waits->member[worst->longest]);
    add_cause(diagnosis, finding_add(diagnosis->findings, finding),
              (struct change){1U << WORK_ABSENT_PEER, .has_peer = true, .peer = peer});
}

/* Sends and receives are left out: without the peer's data, its delay cannot be told from the pipeline's bubble. */
void find_late_unprofiled_ranks(struct diagnosis *diagnosis)
{
    struct wait_graph all_waits = wait_graph_of(diagnosis), *graph = &all_waits;
    struct memory *memory = diagnosis->job->memory;
    struct absentee *absentees = ALLOCATE(memory, struct absentee, graph->edge_count);
    struct key_map indexes = {.memory = memory};
    double explained = 0;
    for (row_id row = 0; row < diagnosis->findings->count; row++)
        explained = MAX(explained, diagnosis->findings->ms[row]);
    for (const struct edge *edge = graph->edges; edge < graph->edges + graph->edge_count; edge++) {
        const struct rank_means *waiter = &diagnosis->ranks[edge->waiter];
        const struct peer_wait_table *waits = waiter->profile->peer_wait;
        if (edge->peer != NO_INDEX || waits->exchange[edge->row] != EXCHANGE_COLLECTIVE)
            continue;
        uint64_t key = edge->rank != NO_RANK ? (uint64_t)edge->rank
                                             : ~key_of_pair(waits->group_hash[edge->row], waits->member[edge->row]);
        struct absentee *absentee = &absentees[key_map_number(&indexes, key)];
        absentee->rank = edge->rank;
        if (absentee->current.waiter != waiter) {
            absentee->current = (struct waiting){waiter, .longest = NO_ROW};
            absentee->waiters += waits->ms[edge->row] >= graph->notable;
        }
        add_wait(&absentee->current, edge->row, waits->ms[edge->row]);
        absentee->current.ms = MIN(absentee->current.ms, waiter->parts[PART_PEER_WAIT]);
        absentee->current.alone_ms = MIN(absentee->current.alone_ms, absentee->current.ms);
        if (absentee->current.ms > absentee->worst.ms)
            absentee->worst = absentee->current;
    }
    struct sort_item *order = ALLOCATE(memory, struct sort_item, indexes.count);
    size_t count = 0;
    for (row_id i = 0; i < indexes.count; i++) {
        const struct waiting *worst = &absentees[i].worst;
        if (worst->ms - explained >= STRICTER * graph->notable && worst->alone_ms >= ALONE_SHARE * worst->ms)
            order[count++] = (struct sort_item){~real_key(worst->ms), i};
    }
    sort_items(memory, order, count);
    size_t culprits = 0;
    for (size_t i = 0; i < count && culprits < MOST_CULPRITS; i++) {
        if (!is_culprit(diagnosis, &absentees[order[i].row]))
            continue;
        add_finding(diagnosis, FINDING_LATE_RANK, &absentees[order[i].row]);
        culprits++;
    }
    if (count && !culprits)
        add_finding(diagnosis, FINDING_UNTRACED_WAIT, &absentees[order[0].row]);
    key_map_free(&indexes);
    memory_free(memory, order);
    memory_free(memory, absentees);
    memory_free(memory, graph->edges);
}
