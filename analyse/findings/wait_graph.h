/* Who waits for whom, which the two finders of late ranks go by. */
#ifndef FINDINGS_WAIT_GRAPH_H
#define FINDINGS_WAIT_GRAPH_H

#include "analyse/findings/finder.h"

/* Weaker evidence needs this many times as much. */
#define STRICTER 3
/* A rank without data must have been the only one missing for this share of the wait. */
#define ALONE_SHARE 0.25

/* A row of some rank's peer_wait. */
struct edge {
    uint32_t waiter, peer; /* indexes in the diagnosis; the second may be NO_INDEX */
    int64_t rank;          /* of the peer, or NO_RANK */
    row_id row;
};

struct wait_graph {
    struct diagnosis *diagnosis;
    struct edge *edges; /* by waiter; the owner frees them */
    size_t edge_count;
    double notable; /* the least delay that counts, in ms */
};

struct wait_graph wait_graph_of(struct diagnosis *diagnosis);

/* The waits of one rank for another. */
struct waiting {
    const struct rank_means *waiter;
    double ms, alone_ms, first_group_ms;
    row_id longest;
};

/* Adds a row of the waiter's peer_wait, of which `ms` counts. */
void add_wait(struct waiting *waiting, row_id row, double ms);

#endif
