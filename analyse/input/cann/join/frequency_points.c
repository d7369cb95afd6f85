/* Turns the changes of the AI Core frequency into a series that spans the session. */
#include "analyse/model/passes.h"
#include "analyse/model/sort.h"

/* The series has a point at each end of the session, and one where the device's clock was tied to the host's. */
static void add_frequency_series(struct profile *profile, const struct device_facts *device)
{
    const struct frequency_change_table *changes = profile->frequency_change;
    int64_t nominal = (int64_t)MIN(fabs(device->pmu[SIDE_CUBE].mhz), 1e9);
    struct frequency_point_row opening = {device->start, device->id, nominal}, anchor = opening, last = opening;
    bool has_changes = false;
    for (row_id row = 0; row < changes->count; row++) {
        if (changes->device[row] != device->id)
            continue;
        has_changes = true;
        last = (struct frequency_point_row){changes->time[row], device->id, changes->mhz[row]};
        if (last.time < device->clock_start)
            anchor.mhz = last.mhz;
        if (MAX(last.time, device->clock_start) < device->start)
            opening.mhz = last.mhz;
        if (last.time >= MAX(device->clock_start, device->start))
            frequency_point_add(profile->frequency_point, last);
    }
    frequency_point_add(profile->frequency_point, opening);
    anchor.time = device->clock_start;
    if (has_changes && anchor.time >= device->start)
        frequency_point_add(profile->frequency_point, anchor);
    last.time = device->end;
    if (device->end != NO_INTEGER)
        frequency_point_add(profile->frequency_point, last);
}

void link_frequency_points(struct profile *profile)
{
    const struct facts *facts = profile->facts;
    for (size_t i = 0; facts->chip && facts->chip->has_frequency_lane && i < facts->device_count; i++)
        add_frequency_series(profile, &facts->devices[i]);
    table_sort(&profile->frequency_point->any, profile->frequency_point->time);
}
