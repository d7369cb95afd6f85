#include "analyse/findings/wait_graph.h"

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

struct wait_graph wait_graph_of(struct diagnosis *diagnosis)
{
    struct memory *memory = diagnosis->job->memory;
    struct key_map main_accounts = {.memory = memory};
    size_t rows = 0;
    for (uint32_t i = 0; i < diagnosis->rank_count; i++) {
        rows += diagnosis->ranks[i].profile->peer_wait->count;
        if (diagnosis->ranks[i].is_main && diagnosis->ranks[i].rank != NO_RANK)
            *key_map_at(&main_accounts, (uint64_t)diagnosis->ranks[i].rank) = i;
    }
    struct wait_graph graph = {diagnosis, ALLOCATE(memory, struct edge, rows), 0,
                               MAX(NOTABLE_MS, NOTABLE_SHARE * diagnosis->step_ms)};
    for (uint32_t i = 0; i < diagnosis->rank_count; i++) {
        const struct peer_wait_table *waits = diagnosis->ranks[i].profile->peer_wait;
        for (row_id row = 0; row < waits->count; row++) {
            int64_t rank = peer_rank(diagnosis, &diagnosis->ranks[i], waits->group_hash[row], waits->member[row],
                                     waits->rank[row]);
            graph.edges[graph.edge_count++] =
                (struct edge){i, rank == NO_RANK ? NO_INDEX : key_map_get(&main_accounts, (uint64_t)rank), rank, row};
        }
    }
    key_map_free(&main_accounts);
    return graph;
}
