/*
 * Each device of a process has an account of its own: a row of the table `account`, and its rows in every table whose
 * last column is `npu`. The analyses work on one account at a time, through a profile that shows only that one.
 */
#ifndef MODEL_ACCOUNTS_H
#define MODEL_ACCOUNTS_H

#include "analyse/model/profile.h"

/* The tables of accounts are read-only in it; the others are the profile's own. */
struct profile account_view(const struct profile *profile, row_id account);
void account_view_free(struct profile *view, const struct profile *profile);

/*
 * Runs a pass on each account in turn. It finds the tables of `written`, a list of names, empty; what it adds to them
 * becomes that account's rows.
 */
void for_each_account(struct profile *profile, void (*pass)(struct profile *view), const char *written);

#endif
