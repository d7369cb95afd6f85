/* What the passes that account for the steps share. docs/findings.md has the definitions. */
#ifndef RANK_ACCOUNTING_H
#define RANK_ACCOUNTING_H

#include "analyse/base/intervals.h"
#include "analyse/model/accounts.h"
#include "analyse/model/passes.h"
#include "analyse/rank/coverage.h"
#include "schemas/accounting.h"

/* These read the tables account, step_account and step_span of one account. Times are on its device's clock. */

/* The step that holds a time, or NO_ROW. */
row_id accounted_step_at(const struct profile *profile, int64_t time);
/* A total of ns as the mean ms of a step, to the ns. */
double ms_per_step(const struct profile *profile, double total);
bool is_accounted_device(const struct profile *profile, uint32_t device);

/* Whether a task is a kernel that counts as compute. Reads task and kernel. */
bool task_computes(const struct profile *profile, row_id task);
/* Whether the device logged a task as a kernel of which the host says nothing. That is compute too. Reads task. */
bool is_unnamed_kernel(const struct profile *profile, row_id task);
/* Whether it computes, and starts in an accounted step, on the accounted device. */
bool is_accounted_kernel(const struct profile *profile, row_id task);
/* As kernel_type_or_name. Reads kernel. */
string_id type_or_name(const struct profile *profile, row_id kernel);
/* Whether a kernel of this name or type has a collective inside, so that its time depends on peers. */
bool is_fused_with_collective(const char *name);
/* For each call, the operator that it launched for, or NO_ROW. Reads call and dispatch. The caller frees them. */
row_id *launchers_of_calls(const struct profile *profile);
/* A batch of sends and receives waits as a receive does. Reads collective_direction. */
enum exchange exchange_of(const struct profile *profile, row_id collective);

#endif
