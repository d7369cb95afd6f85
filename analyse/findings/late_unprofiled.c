/*
 * Ranks that have no data, and are known only by the waits for them. The last to arrive in a collective may have been
 * held up in another of its groups. So it is a culprit only for waits that come before the step has used a second
 * group.
 */
#include "analyse/findings/lateness.h"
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

/* What is said of a peer. */
struct absence {
    const char *name, *reason, *remedy;
};

static struct absence absence_of(const struct diagnosis *diagnosis, const struct absentee *absentee)
{
    const struct peer_wait_table *waits = absentee->worst.waiter->profile->peer_wait;
    row_id row = absentee->worst.longest;
    const char *name = absentee->rank != NO_RANK ? name_rank(diagnosis, absentee->rank)
                                                 : PHRASE(diagnosis, "member %u of group %s", waits->member[row],
                                                          finding_text(diagnosis, waits->group_hash[row]));
    if (is_unselected(diagnosis->job, absentee->rank))
        return (struct absence){name, "--ranks leaves it out", "Run again without --ranks."};
    if (absentee->rank != NO_RANK && has_capture(diagnosis->job, absentee->rank))
        return (struct absence){name, "its capture has no step that can be used",
                                PHRASE(diagnosis, "Copy or collect the capture of %s again.", name)};
    return (struct absence){name, "there is no data of it",
                            PHRASE(diagnosis, "Add the capture of %s, or collect 5 or more steps on all ranks.", name)};
}

static void report_absentee(struct diagnosis *diagnosis, const struct absentee *absentee)
{
    const struct waiting *worst = &absentee->worst;
    const struct peer_wait_table *waits = worst->waiter->profile->peer_wait;
    row_id row = worst->longest;
    struct absence absence = absence_of(diagnosis, absentee);
    struct finding_row finding = finding_of(diagnosis, "late_rank", worst->ms, worst->waiter, NULL);
    finding.rank = absentee->rank == NO_RANK ? NO_INTEGER : absentee->rank;
    finding.gain_ms = worst->alone_ms;
    finding.title = SAY(diagnosis, "spent waiting for %s", absence.name);
    finding.text = SAY(diagnosis,
                       "The last to arrive is %s, %s: %s waits %s%s for it, longest in %s (%s).%s Gain: at most %s. "
                       "Cause unknown: %s, and it may have waited for another.%s",
                       absence.name, in_steps(diagnosis, waits->steps[row], worst->waiter),
                       name_account(diagnosis, worst->waiter), name_ms(diagnosis, worst->ms), per_step(worst->waiter),
                       finding_text(diagnosis, waits->longest_in[row]), name_ms(diagnosis, waits->longest_ms[row]),
                       absentee->waiters > 1 ? PHRASE(diagnosis, " %zu ranks agree.", absentee->waiters) : "",
                       name_ms(diagnosis, worst->alone_ms), absence.reason, describe_wait_site(diagnosis, worst));
    finding.next = SAY(diagnosis, "%s", absence.remedy);
    finding_add(diagnosis->findings, finding);
}

static void report_untraced_wait(struct diagnosis *diagnosis, const struct absentee *absentee)
{
    const struct waiting *worst = &absentee->worst;
    struct absence absence = absence_of(diagnosis, absentee);
    struct finding_row finding = finding_of(diagnosis, "untraced_wait", worst->ms, worst->waiter, worst->waiter);
    finding.title = SAY(diagnosis, "spent waiting for ranks that this data does not show");
    finding.text = SAY(diagnosis,
                       "Where this delay begins cannot be told: %s waits %s%s for %s, but %s, and it may only pass on "
                       "a delay from another of its groups.",
                       name_account(diagnosis, worst->waiter), name_ms(diagnosis, worst->ms), per_step(worst->waiter),
                       absence.name, absence.reason);
    finding.next = SAY(diagnosis, "%s", absence.remedy);
    finding_add(diagnosis->findings, finding);
}

/* Sends and receives are left out: without the peer's data, its delay cannot be told from the pipeline's bubble. */
void find_late_unprofiled_ranks(struct inquiry *inquiry)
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
        if (edge->peer != NO_INDEX || waits->exchange[edge->row] != EXCHANGE_COLLECTIVE)
            continue;
        uint64_t key = edge->rank != NO_RANK ? (uint64_t)edge->rank
                                             : ~key_of_pair(waits->group_hash[edge->row], waits->member[edge->row]);
        struct absentee *absentee = &absentees[key_map_number(&places, key)];
        absentee->rank = edge->rank;
        if (absentee->current.waiter != waiter) {
            absentee->current = (struct waiting){waiter, .longest = NO_ROW};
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
    size_t culprits = 0;
    for (size_t i = 0; i < count && culprits < MOST_CULPRITS; i++) {
        if (!is_culprit(diagnosis, &absentees[order[i].row]))
            continue;
        report_absentee(diagnosis, &absentees[order[i].row]);
        culprits++;
    }
    if (count && !culprits)
        report_untraced_wait(diagnosis, &absentees[order[0].row]);
    key_map_free(&places);
    memory_free(memory, order);
    memory_free(memory, absentees);
}
