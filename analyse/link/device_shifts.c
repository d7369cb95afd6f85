/*
 * A device's clock is tied to the host's by one pair of readings, which can be tens of µs off. Work then seems to start
 * before it was launched. This finds the least shift that puts each task behind its launch.
 */
#include "analyse/model/passes.h"
#include "analyse/model/sort.h"

/* A lead of more ns than this may come from a wrong join, unless this many other tasks lead by about as much. */
#define PLAUSIBLE_LEAD 1000000
#define WITNESSES 7

static struct device_shift_row find_shift(const struct profile *profile, uint32_t device, struct sort_item *leads)
{
    const struct task_table *tasks = profile->task;
    size_t launched = 0, early = 0, first = 0;
    for (row_id task = 0; task < tasks->count; task++) {
        row_id call = tasks->call[task];
        if (tasks->device[task] != device || call == NO_ROW)
            continue;
        launched++;
        if (tasks->start[task] < profile->call->start[call])
            leads[early++] = (struct sort_item){~(uint64_t)(profile->call->start[call] - tasks->start[task]), task};
    }
    sort_items(profile->memory, leads, early);
    size_t witnesses = MIN(WITNESSES, launched / 2);
    while (first < early && ~leads[first].key > PLAUSIBLE_LEAD &&
           (first + witnesses >= early || leads[first + witnesses].key - leads[first].key > PLAUSIBLE_LEAD))
        first++;
    return (struct device_shift_row){device, first < early ? (int64_t)~leads[first].key : 0, (int64_t)(early - first)};
}

void link_device_shifts(struct profile *profile)
{
    const struct task_table *tasks = profile->task;
    struct key_map seen = {.memory = profile->memory};
    struct sort_item *leads = NULL;
    for (row_id task = 0; task < tasks->count; task++) {
        if (tasks->call[task] == NO_ROW || tasks->start[task] >= profile->call->start[tasks->call[task]])
            continue;
        size_t known = seen.count;
        if (key_map_number(&seen, tasks->device[task]) < known)
            continue;
        leads = leads ? leads : ALLOCATE(profile->memory, struct sort_item, tasks->count);
        struct device_shift_row row = find_shift(profile, tasks->device[task], leads);
        if (row.shift)
            device_shift_add(profile->device_shift, row);
    }
    memory_free(profile->memory, leads);
    key_map_free(&seen);
}
