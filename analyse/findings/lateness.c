#include "analyse/findings/lateness.h"

/* A delay counts from this share of the step, and from this many ms. */
#define NOTABLE_SHARE 0.01
#define NOTABLE_MS 0.5

void add_wait(struct waiting *waiting, row_id row, double ms)
{
    const struct peer_wait_table *waits = waiting->waiter->profile->peer_wait;
    waiting->ms += ms;
    waiting->alone_ms += waits->alone_ms[row];
    waiting->first_group_ms += waits->first_group_ms[row];
    if (waiting->longest == NO_ROW || waits->longest_ms[row] > waits->longest_ms[waiting->longest])
        waiting->longest = row;
}

const char *in_steps(const struct diagnosis *diagnosis, row_id count, const struct rank_means *rank)
{
    row_id steps = rank->profile->step_account->count;
    if (!rank->profile->account->has_marks[0])
        return "in this window";
    return steps == 1 ? "in this step" : PHRASE(diagnosis, "in %u of %u steps", count, steps);
}

const char *describe_wait_site(const struct diagnosis *diagnosis, const struct waiting *waiting)
{
    const struct wait_site_table *sites = waiting->waiter->profile->wait_site;
    if (!sites->count || sites->ms[0] < waiting->ms / 2 || waiting->ms < waiting->waiter->parts[PART_PEER_WAIT] / 2)
        return "";
    return PHRASE(diagnosis, " %s%s%s (%s) is this same wait, seen from the host.",
                  finding_text(diagnosis, sites->op[0]), sites->source[0] == NO_STRING ? "" : " at ",
                  finding_text(diagnosis, sites->source[0]), name_ms(diagnosis, sites->ms[0]));
}

void find_late_ranks(struct diagnosis *diagnosis)
{
    struct memory *memory = diagnosis->job->memory;
    size_t rows = 0;
    for (size_t i = 0; i < diagnosis->rank_count; i++)
        rows += diagnosis->ranks[i].profile->peer_wait->count;
    struct inquiry inquiry = {diagnosis, ALLOCATE(memory, struct edge, rows), 0,
                              ALLOCATE(memory, double, diagnosis->rank_count),
                              MAX(NOTABLE_MS, NOTABLE_SHARE * diagnosis->step_ms)};
    for (uint32_t i = 0; i < diagnosis->rank_count; i++) {
        const struct peer_wait_table *waits = diagnosis->ranks[i].profile->peer_wait;
        for (row_id row = 0; row < waits->count; row++) {
            int64_t rank = peer_rank(diagnosis, &diagnosis->ranks[i], waits->group_hash[row], waits->member[row],
                                     waits->rank[row]);
            inquiry.edges[inquiry.edge_count++] = (struct edge){i, index_of_rank(diagnosis, rank), rank, row};
        }
    }
    find_late_profiled_ranks(&inquiry);
    find_late_unprofiled_ranks(&inquiry);
    memory_free(memory, inquiry.edges);
    memory_free(memory, inquiry.values);
}
