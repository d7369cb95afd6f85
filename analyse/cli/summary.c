#include "analyse/cli/summary.h"

#include "export/metadata.h"

#define TOP_KERNELS 5

json_t *summarise_capture(const struct profile *profile)
{
    const struct top_kernel_table *kernels = profile->top_kernel;
    double total = 0;
    for (row_id row = 0; row < kernels->count; row++)
        total += (double)kernels->total[row];
    json_t *top = json_array(), *summary = describe_capture(profile);
    for (row_id row = 0; row < MIN(kernels->count, TOP_KERNELS); row++)
        json_array_append_new(top, json_pack("{ss sI sf sf}", "name", text_of(profile, kernels->name[row]), "calls",
                                             (json_int_t)kernels->calls[row], "ms", (double)kernels->total[row] / 1e6,
                                             "percent",
                                             total > 0 ? round_to(100 * (double)kernels->total[row] / total, 2) : 0));
    json_object_set_new(summary, "top_kernels", top);
    return summary;
}
