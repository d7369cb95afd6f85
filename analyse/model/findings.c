#include "analyse/model/findings.h"

#include <inttypes.h>

/* A gain needs its reason beyond these multiples of the finding's time. */
#define LARGE_GAIN 1.02
#define SMALL_GAIN 0.5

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

const char *word_gain(const struct diagnosis *diagnosis, row_id row)
{
    const struct finding_table *findings = diagnosis->findings;
    double gain = findings->gain_ms[row], ms = findings->ms[row];
    bool is_bound = findings->gain_basis[row] == GAIN_BOUND;
    if (!isfinite(gain) || (is_bound && gain == ms))
        return "";
    const char *reason = gain < SMALL_GAIN * ms            ? ", as other work then limits the step"
                         : gain <= LARGE_GAIN * ms         ? ""
                         : findings->explained_ms[row] > 0 ? ", with what other findings explain"
                         : diagnosis->job->rank_count > 1  ? ", with what it costs along all ranks"
                                                           : ", with the gaps that follow from it";
    int decimals = gain >= 1 ? 1 : gain >= 0.01 ? 2 : gain > 0 ? 3 : 0;
    return finding_text(diagnosis, strings_printf(diagnosis->job->strings, "Gain: %s%.*f ms%s.",
                                                  is_bound ? "at most " : "", decimals, gain, reason));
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
