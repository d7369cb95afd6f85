/* The vendor's small tables are repeated where the export has them, and made from its tasks where it does not. */
#include "analyse/model/passes.h"
#include "analyse/model/sort.h"
#include "schemas/accounting.h"

static bool is_selected(const struct profile *profile, string_id label)
{
    const char *text = text_of(profile, label);
    uint64_t number;
    return !profile->facts->steps.count ||
           (parse_unsigned(text, strlen(text), &number) && ranges_hold(&profile->facts->steps, number));
}

void link_text_step_times(struct profile *profile)
{
    const struct text_step_time_table *rows = profile->text_step_time;
    bool has_timeline = !(profile->input_gap->gaps[0] & GAP_TIMELINE);
    if (has_timeline && (!rows->count || profile->facts->time.end)) {
        vendor_step_times(profile);
        return;
    }
    for (row_id row = 0; row < rows->count; row++)
        if (is_selected(profile, rows->label[row]))
            step_time_add(profile->step_time,
                          (struct step_time_row){rows->device[row], rows->label[row], rows->computing[row],
                                                 rows->exposed[row], rows->overlapped[row], rows->communication[row],
                                                 rows->free[row], rows->stage[row], rows->bubble[row],
                                                 rows->exposed_without_receive[row], rows->preparing[row]});
}

void link_text_op_statistics(struct profile *profile)
{
    const struct stated_kernel_table *rows = profile->stated_kernel;
    struct op_statistic_table *statistics = profile->op_statistic;
    if (!(profile->input_gap->gaps[0] & GAP_TIMELINE)) {
        vendor_op_statistics(profile);
        return;
    }
    struct key_map devices = {.memory = profile->memory};
    double *totals = ALLOCATE(profile->memory, double, rows->count);
    for (row_id row = 0; row < rows->count; row++)
        totals[key_map_number(&devices, rows->device[row])] += (double)rows->total[row];
    for (row_id row = 0; row < rows->count && !(profile->input_gap->gaps[0] & GAP_KERNELS); row++) {
        double total = (double)rows->total[row], of_device = totals[key_map_get(&devices, rows->device[row])];
        op_statistic_add(statistics, (struct op_statistic_row){
                                         rows->device[row], rows->type[row], rows->core[row], rows->calls[row],
                                         rows->total[row], rows->shortest[row], total / 1000 / (double)rows->calls[row],
                                         rows->longest[row], of_device > 0 ? 100 * total / of_device : 0});
    }
    sort_largest_first(&statistics->any, statistics->percent);
    key_map_free(&devices);
    memory_free(profile->memory, totals);
}
