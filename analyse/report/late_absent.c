/* Late ranks that have no data, and are known only by the waits for them. */
#include "analyse/model/sort.h"
#include "analyse/report/lateness.h"

/* A peer without data, and the rank that waits longest for it. */
struct absentee {
    int64_t rank;
    struct waiting worst, current;
    size_t waiters;
};

static void report_absentee(struct diagnosis *diagnosis, const struct absentee *absentee)
{
    const struct waiting *worst = &absentee->worst;
    const struct peer_wait_table *waits = worst->waiter->profile->peer_wait;
    row_id row = worst->longest;
    const char *name = absentee->rank != NO_RANK ? name_rank(diagnosis, absentee->rank)
                                                 : PHRASE(diagnosis, "member %u of group %s", waits->member[row],
                                                          finding_text(diagnosis, waits->group_hash[row]));
    struct finding_row finding = finding_of(diagnosis, "late_rank", worst->ms);
    finding.rank = absentee->rank == NO_RANK ? NO_INTEGER : absentee->rank;
    finding.gain_ms = worst->alone_ms;
    finding.title = SAY(diagnosis, "spent waiting for %s", name);
    finding.text =
        SAY(diagnosis,
            "The last to arrive is %s, %s: %s waits %s a step for it, longest in %s (%s).%s Gain: at most %s. "
            "Cause unknown: there is no data of %s, which may have waited for another.%s",
            name, in_steps(diagnosis, waits->steps[row], worst->waiter), name_rank(diagnosis, worst->waiter->rank),
            name_ms(diagnosis, worst->ms), finding_text(diagnosis, waits->longest_in[row]),
            name_ms(diagnosis, waits->longest_ms[row]),
            absentee->waiters > 1 ? PHRASE(diagnosis, " %zu ranks agree.", absentee->waiters) : "",
            name_ms(diagnosis, worst->alone_ms), name, describe_wait_site(diagnosis, worst));
    finding.next = SAY(diagnosis, "Add the capture of %s, or collect 5 or more steps on all ranks.", name);
    finding_add(diagnosis->findings, finding);
}

/* Sends and receives are left out: without the peer's data, its delay cannot be told from the pipeline's bubble. */
void judge_absent_ranks(struct inquiry *inquiry)
{
    struct diagnosis *diagnosis = inquiry->diagnosis;
    struct memory *memory = diagnosis->job->memory;
    struct absentee *absentees = ALLOCATE(memory, struct absentee, inquiry->edge_count);
    struct key_map places = {.memory = memory};
    double explained = 0;
    for (row_id row = 0; row < diagnosis->findings->count; row++)
        explained = MAX(explained, diagnosis->findings->ms[row]);
    for (const struct edge *edge = inquiry->edges; edge < inquiry->edges + inquiry->edge_count; edge++) {
        const struct rank_means *waiter = &diagnosis->ranks[edge->waiter];
        const struct peer_wait_table *waits = waiter->profile->peer_wait;
        if (edge->peer != NO_PLACE || waits->exchange[edge->row] != EXCHANGE_COLLECTIVE)
            continue;
        uint64_t key = edge->rank != NO_RANK ? (uint64_t)edge->rank
                                             : ~key_of_pair(waits->group_hash[edge->row], waits->member[edge->row]);
        struct absentee *absentee = &absentees[key_map_number(&places, key)];
        absentee->rank = edge->rank;
        if (absentee->current.waiter != waiter) {
            absentee->current = (struct waiting){waiter, 0, 0, NO_ROW};
            absentee->waiters += waits->ms[edge->row] >= inquiry->notable;
        }
        add_wait(&absentee->current, edge->row, waits->ms[edge->row]);
        absentee->current.ms = MIN(absentee->current.ms, waiter->parts[PART_PEER_WAIT]);
        absentee->current.alone_ms = MIN(absentee->current.alone_ms, absentee->current.ms);
        if (absentee->current.ms > absentee->worst.ms)
            absentee->worst = absentee->current;
    }
    struct sort_item *order = ALLOCATE(memory, struct sort_item, places.count);
    size_t count = 0;
    for (row_id i = 0; i < places.count; i++) {
        const struct waiting *worst = &absentees[i].worst;
        if (worst->ms - explained >= STRICTER * inquiry->notable && worst->alone_ms >= ALONE_SHARE * worst->ms)
            order[count++] = (struct sort_item){~real_key(worst->ms), i};
    }
    sort_items(memory, order, count);
    for (size_t i = 0; i < MIN(count, MOST_CULPRITS); i++)
        report_absentee(diagnosis, &absentees[order[i].row]);
    key_map_free(&places);
    memory_free(memory, order);
    memory_free(memory, absentees);
}
