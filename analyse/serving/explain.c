#include "analyse/serving/explain.h"

#include "analyse/serving/batch_costs.h"

void device_times_add(struct device_times *times, const struct batch_device_time_table *of_worker)
{
    for (row_id row = 0; row < of_worker->count; row++) {
        size_t known = times->places.count, place = key_map_number(&times->places, (uint64_t)of_worker->scheduled[row]);
        times->busy = memory_grow(times->places.memory, times->busy, &times->capacity, place + 1, sizeof *times->busy);
        times->busy[place] = MAX(place < known ? times->busy[place] : 0, of_worker->busy[row]);
    }
}

static void add_batch(const struct profile *profile, const struct batch_costs *costs, row_id batch,
                      struct request_parts *all)
{
    const struct served_batch_table *batches = profile->served_batch;
    row_id first = profile->service_schedule->first_entry[batches->schedule[batch]];
    for (row_id entry = first; entry < first + batches->requests[batch]; entry++) {
        row_id request = profile->entry_request->request[entry];
        int64_t *parts = all[request].of;
        /* An engine that schedules ahead runs a finished request once more. */
        if (!is_explained(&all[request]) ||
            MAX(batches->start[batch], batches->end[batch]) > profile->served_request->end[request])
            continue;
        struct batch_cost cost = cost_since(costs, profile->entry_request->previous[entry], batch);
        int64_t own = own_prefill(profile, costs, batch, entry);
        parts[REQUEST_OWN_PREFILL] = add_durations(parts[REQUEST_OWN_PREFILL], own);
        parts[REQUEST_OTHER_PREFILL] = add_durations(parts[REQUEST_OTHER_PREFILL], cost.prefill - own);
        parts[REQUEST_DECODE] = add_durations(parts[REQUEST_DECODE], cost.decode);
        if (cost.unknown)
            parts[REQUEST_QUEUE] = NO_INTEGER;
    }
}

static void add_rest(struct request_parts *parts, int64_t total)
{
    int64_t explained = 0;
    for (unsigned part = 0; part < REQUEST_HOST; part++)
        explained = add_durations(explained, parts->of[part]);
    parts->of[REQUEST_HOST] = total - explained;
    if (explained > total || explained == parts->of[REQUEST_QUEUE])
        parts->of[REQUEST_QUEUE] = NO_INTEGER;
}

struct explanation explain_requests(const struct profile *profile, const struct device_times *times)
{
    const struct served_batch_table *batches = profile->served_batch;
    const struct served_request_table *requests = profile->served_request;
    int64_t *busy = ALLOCATE(profile->memory, int64_t, batches->count);
    struct explanation result = {busy, 0, ALLOCATE(profile->memory, struct request_parts, requests->count)};
    for (row_id batch = 0; batch < batches->count; batch++) {
        uint32_t place =
            key_map_get(&times->places, (uint64_t)profile->service_schedule->start[batches->schedule[batch]]);
        busy[batch] = place == KEY_ABSENT ? NO_INTEGER : times->busy[place];
        result.device_batches += place != KEY_ABSENT;
    }
    struct batch_costs costs = batch_costs_of(profile, result.device_batches ? busy : NULL);
    for (row_id request = 0; request < requests->count; request++)
        result.parts[request].of[REQUEST_QUEUE] =
            requests->total[request] == NO_INTEGER ? NO_INTEGER : requests->queue[request];
    for (row_id batch = 0; batch < batches->count; batch++)
        add_batch(profile, &costs, batch, result.parts);
    for (row_id request = 0; request < requests->count; request++)
        if (is_explained(&result.parts[request]))
            add_rest(&result.parts[request], requests->total[request]);
    batch_costs_free(&costs);
    return result;
}
