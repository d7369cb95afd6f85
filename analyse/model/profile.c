#include "analyse/model/profile.h"

#include "analyse/model/sort.h"

static bool keeps(const struct profile *profile, const int64_t *starts, const int64_t *ends, int64_t time)
{
    size_t begun = count_at_most(starts, profile->selection->count, time);
    return begun && time < ends[begun - 1];
}

bool keeps_host_time(const struct profile *profile, int64_t time)
{
    return !has_trait(profile, TRAIT_SELECTION) ||
           keeps(profile, profile->selection->host_start, profile->selection->host_end, time);
}

bool keeps_device_time(const struct profile *profile, int64_t time)
{
    return !has_trait(profile, TRAIT_SELECTION) ||
           keeps(profile, profile->selection->start, profile->selection->end, time);
}

void narrow_to_selection(const struct profile *profile, int64_t *start, int64_t *end)
{
    if (!has_trait(profile, TRAIT_SELECTION))
        return;
    const struct selection_table *selection = profile->selection;
    *start = selection->count ? MAX(*start, selection->start[0]) : *start;
    *end = selection->count ? MIN(*end, selection->end[0]) : *start;
}

struct device_shift_row shift_of_device(const struct profile *profile, uint32_t device)
{
    const struct device_shift_table *shifts = profile->device_shift;
    for (row_id row = 0; row < shifts->count; row++)
        if (shifts->device[row] == device)
            return (struct device_shift_row){device, shifts->shift[row], shifts->early_tasks[row]};
    return (struct device_shift_row){device, 0, 0};
}
