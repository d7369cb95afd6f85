/* What is alive at a device's peak. */
#ifndef MEMORY_HOLDERS_H
#define MEMORY_HOLDERS_H

#include "analyse/memory/blocks.h"

/*
 * Adds the rows of peak_holder and peak_share for the moment behind a row of memory_event, which sum to its total.
 * Returns how much of that is older than the capture, or NO_INTEGER if no block is recorded.
 */
int64_t add_holders(struct profile *profile, row_id event);

/* Puts the rows from `first` on in order of a column that is not negative: stably, and the largest first. */
void order_by_bytes(struct table *table, const int64_t *bytes, row_id first);

/* Orders the rows of peak_share from `first` on, and folds the smallest into one. */
void finish_shares(struct profile *profile, row_id first);

/* A module behind those that called it, or NO_STRING for NO_ROW. */
string_id module_path(const struct profile *profile, row_id module);

#endif
