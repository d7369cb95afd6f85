#include "analyse/model/findings.h"

#include <inttypes.h>

const char *name_account(const struct diagnosis *diagnosis, const struct rank_means *rank)
{
    struct strings *strings = diagnosis->job->strings;
    const struct account_table *account = rank->profile->account;
    const char *name =
        rank->rank == NO_RANK ? NULL : strings_text(strings, strings_printf(strings, "rank %" PRId64, rank->rank));
    if (account->devices[0] < 2)
        return name ? name : "this process";
    return strings_text(strings, strings_printf(strings, "%s %u%s%s", is_gpu(rank) ? "GPU" : "NPU", account->device[0],
                                                name ? " of " : "", name ? name : ""));
}

string_id costliest_shapes(const struct rank_means *rank, string_id type)
{
    const struct kernel_group_table *groups = rank->profile->kernel_group;
    for (row_id row = 0; row < groups->count; row++)
        if (groups->type[row] == type)
            return groups->shapes[row];
    return NO_STRING;
}

struct kernel_type_row kernel_types_from(const struct rank_means *rank, row_id first)
{
    const struct kernel_type_table *types = rank->profile->kernel_type;
    struct kernel_type_row sum = {0};
    for (row_id row = first; row < types->count; row++) {
        sum.calls += types->calls[row];
        sum.ms += types->ms[row];
    }
    return sum;
}
