/* Sums the kernels of one account by what they have in common. Every grouping has the same total. */
#ifndef KERNELS_SUMS_H
#define KERNELS_SUMS_H

#include "analyse/model/profile.h"

#define SUMMED_TABLES                                                                                              \
    "account step_account stated_step stated_kernel task kernel tensors tensor_list op op_node op_tensors module " \
    "metric metric_value task_metrics task_origin task_work roof "

struct sum_request {
    size_t most_rows[GROUPING_COUNT]; /* 0 leaves a grouping out. BY_LAYER also reads task_layer */
    bool takes_all;                   /* every kernel that `selection` keeps, and not only those of the counted steps */
};

/* Takes the view of one account, and adds rows of kernel_use. Reads SUMMED_TABLES. */
void sum_kernels(const struct profile *view, const struct sum_request *request, struct kernel_use_table *uses);

#endif
