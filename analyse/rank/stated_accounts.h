/*
 * The accounts of an input that has no timeline (GAP_TIMELINE), from the figures that it states. They have no spans, so
 * nothing is said of when or why a device idled. These read stated_step and stated_kernel.
 */
#ifndef RANK_STATED_ACCOUNTS_H
#define RANK_STATED_ACCOUNTS_H

#include "analyse/rank/accounting.h"

/* Takes what all accounts share. Fills account and step_account. */
void open_stated_accounts(struct profile *profile, struct account_row account);

static inline bool is_stated_account(const struct profile *view)
{
    return view->account->gaps[0] & GAP_TIMELINE;
}

/* A row of stated_kernel as the mean ns of a step, and as the calls of the selected steps. */
double stated_time_a_step(const struct profile *view, row_id kernel);
int64_t stated_calls(const struct profile *view, row_id kernel);
/* Fills kernel_group and kernel_type of one account. */
void group_stated_kernels(struct profile *view);

#endif
