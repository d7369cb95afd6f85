/* What the two finders of late ranks share: who waits for whom. Texts live in the job's pool. */
#ifndef FINDINGS_LATENESS_H
#define FINDINGS_LATENESS_H

#include "analyse/findings/find.h"

/* Weaker evidence needs this many times as much. */
#define STRICTER 3
/* A rank without data must have been the only one missing for this share of the wait. */
#define ALONE_SHARE 0.25

/* A row of some rank's peer_wait. */
struct edge {
    uint32_t waiter, peer; /* places in the diagnosis; the second may be NO_INDEX */
    int64_t rank;          /* of the peer, or NO_RANK */
    row_id row;
};

struct inquiry {
    struct diagnosis *diagnosis;
    struct edge *edges; /* by waiter */
    size_t edge_count;
    double *values; /* room for one of each rank */
    double notable;
};

/* The waits of one rank for another. */
struct waiting {
    const struct rank_means *waiter;
    double ms, alone_ms, first_group_ms;
    row_id longest;
};

void add_wait(struct waiting *waiting, row_id row, double ms);
/* "in 2 of 3 steps". */
const char *in_steps(const struct diagnosis *diagnosis, row_id count, const struct rank_means *rank);
/* A sentence on where the waiter's host meets this wait, with a space in front; or nothing. */
const char *describe_wait_site(const struct diagnosis *diagnosis, const struct waiting *waiting);

/* In this order: the second leaves out what the first explains. */
void find_late_profiled_ranks(struct inquiry *inquiry);
void find_late_unprofiled_ranks(struct inquiry *inquiry);

#endif
