/*
 * Divides each batch's time between prefill and decode, and sums both along a scheduler's batches, so that what a
 * request sat through between two of its steps is a difference.
 *
 * A mixed batch's decodes would have taken a step anyway. So they get the median time of a pure decode, and the
 * prefills the rest: if decodes take 5 ms, a mixed batch of 30 ms is 5 of decode and 25 of prefill.
 */
#ifndef SERVING_BATCH_COSTS_H
#define SERVING_BATCH_COSTS_H

#include "analyse/model/profile.h"

/* In ns. */
struct batch_cost {
    int64_t prefill, decode;
    int64_t unknown; /* the number of batches without a time */
};

/* The owner calls batch_costs_free. */
struct batch_costs {
    struct memory *memory;
    struct batch_cost *before; /* for each batch, and one more */
};

/* `times` has one for each row of served_batch, which may be NO_INTEGER; if it is NULL, they are the times they ran. */
struct batch_costs batch_costs_of(const struct profile *profile, const int64_t *times);
void batch_costs_free(struct batch_costs *costs);

/* Of the batches behind `previous` up to `batch`; of that alone if `previous` is NO_ROW. */
static inline struct batch_cost cost_since(const struct batch_costs *costs, row_id previous, row_id batch)
{
    struct batch_cost from = costs->before[previous == NO_ROW ? batch : previous + 1], to = costs->before[batch + 1];
    return (struct batch_cost){to.prefill - from.prefill, to.decode - from.decode, to.unknown - from.unknown};
}

/* An entry's share of its batch's prefill, by tokens if they are known. Reads served_batch and service_entry. */
int64_t own_prefill(const struct profile *profile, const struct batch_costs *costs, row_id batch, row_id entry);

static inline int64_t run_time(const struct served_batch_table *batches, row_id batch)
{
    return batches->end[batch] == NO_INTEGER ? NO_INTEGER : batches->end[batch] - batches->start[batch];
}

#endif
