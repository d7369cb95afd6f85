#include "analyse/serving/batch_costs.h"

#include "analyse/model/sort.h"

static int64_t time_of(const struct served_batch_table *batches, const int64_t *times, row_id batch)
{
    return times ? times[batch] : run_time(batches, batch);
}

/* NO_INTEGER without a pure decode. */
static int64_t usual_decode(const struct profile *profile, const int64_t *times)
{
    const struct served_batch_table *batches = profile->served_batch;
    double *decodes = ALLOCATE(profile->memory, double, batches->count);
    size_t count = 0;
    for (row_id batch = 0; batch < batches->count; batch++)
        if (batches->class[batch] == BATCH_DECODE && time_of(batches, times, batch) != NO_INTEGER)
            decodes[count++] = (double)time_of(batches, times, batch);
    int64_t median = count ? (int64_t)lower_median(profile->memory, decodes, count) : NO_INTEGER;
    memory_free(profile->memory, decodes);
    return median;
}

static int64_t decode_part(const struct served_batch_table *batches, row_id batch, int64_t time, int64_t usual)
{
    if (batches->class[batch] != BATCH_MIXED)
        return batches->class[batch] == BATCH_PREFILL ? 0 : time;
    if (usual != NO_INTEGER)
        return MIN(usual, time);
    double share = batches->tokens[batch] > 0 ? (double)batches->decode_tokens[batch] / (double)batches->tokens[batch]
                                              : 1 - (double)batches->prefills[batch] / batches->requests[batch];
    return (int64_t)(share * (double)time);
}

struct batch_costs batch_costs_of(const struct profile *profile, const int64_t *times)
{
    const struct served_batch_table *batches = profile->served_batch;
    int64_t usual = usual_decode(profile, times);
    struct batch_cost *before = ALLOCATE(profile->memory, struct batch_cost, (size_t)batches->count + 1);
    for (row_id batch = 0; batch < batches->count; batch++) {
        int64_t time = time_of(batches, times, batch), known = MAX(time, 0);
        int64_t decode = decode_part(batches, batch, known, usual);
        before[batch + 1] = (struct batch_cost){add_durations(before[batch].prefill, known - decode),
                                                add_durations(before[batch].decode, decode),
                                                before[batch].unknown + (time == NO_INTEGER)};
    }
    return (struct batch_costs){profile->memory, before};
}

void batch_costs_free(struct batch_costs *costs)
{
    memory_free(costs->memory, costs->before);
}

int64_t own_prefill(const struct profile *profile, const struct batch_costs *costs, row_id batch, row_id entry)
{
    const struct served_batch_table *batches = profile->served_batch;
    if (profile->service_entry->phase[entry] != BATCH_PREFILL)
        return 0;
    double share = batches->prefill_tokens[batch] > 0
                       ? profile->service_entry->tokens[entry] / (double)batches->prefill_tokens[batch]
                       : 1.0 / batches->prefills[batch];
    int64_t prefill = cost_since(costs, NO_ROW, batch).prefill;
    return share < 1 ? (int64_t)(share * (double)prefill) : prefill;
}
