/*
 * What the report shows of a server. Of too many requests it lists the slowest and an even sample of the rest, and of
 * too many batches those in which the slowest requests ran. The histograms count every request.
 */
#include "analyse/model/passes.h"
#include "analyse/model/sort.h"

enum { SLOWEST_REQUESTS = 2000, SAMPLED_REQUESTS = 8000, MOST_BATCHES = 40000, MOST_RUNS = 100000, LATENCY_BINS = 30 };

/* What is known of one row of served_request. */
struct listing {
    row_id first_batch, last_batch; /* rows of served_batch */
    uint32_t runs;                  /* at the most */
    row_id row, open_run;           /* in page_request and page_request_run */
    bool is_listed, has_batches;
};

static int64_t since_start(const struct profile *profile, int64_t time)
{
    return time == NO_INTEGER ? time : MAX(time - profile->facts->start, 0);
}

static row_id first_entry(const struct profile *profile, row_id batch)
{
    return profile->service_schedule->first_entry[profile->served_batch->schedule[batch]];
}

static void find_batches(const struct profile *profile, struct listing *all)
{
    const struct served_batch_table *batches = profile->served_batch;
    for (row_id batch = 0; batch < batches->count; batch++) {
        for (row_id entry = first_entry(profile, batch), end = entry + batches->requests[batch]; entry < end; entry++) {
            row_id request = profile->entry_request->request[entry];
            if (request == NO_ROW)
                continue;
            struct listing *one = &all[request];
            one->first_batch = one->runs ? one->first_batch : batch;
            /* Each stay can have a prefill and a decode. */
            one->runs +=
                !one->runs || one->last_batch + 1 != batch || profile->entry_request->waited[entry] > 0 ? 2 : 0;
            one->last_batch = batch;
        }
    }
}

/* Takes the requests from the slowest on. Returns for each batch whether it is kept; the caller frees that. */
static bool *choose_batches(const struct profile *profile, struct listing *all, const row_id *slowest, size_t count)
{
    bool keeps_all = profile->served_batch->count <= MOST_BATCHES;
    bool *is_kept = ALLOCATE(profile->memory, bool, profile->served_batch->count);
    for (row_id batch = 0; keeps_all && batch < profile->served_batch->count; batch++)
        is_kept[batch] = true;
    size_t kept = 0, runs = 0;
    for (size_t i = 0; i < count; i++) {
        struct listing *one = &all[slowest[i]];
        size_t more = 0;
        for (row_id batch = one->first_batch; one->is_listed && !keeps_all && batch <= one->last_batch; batch++)
            more += !is_kept[batch];
        if (!one->is_listed)
            continue;
        if (kept + more > MOST_BATCHES || runs + one->runs > MOST_RUNS)
            break;
        for (row_id batch = one->first_batch; more && batch <= one->last_batch; batch++)
            is_kept[batch] = true;
        kept += more;
        runs += one->runs;
        one->has_batches = true;
    }
    return is_kept;
}

static void add_request(struct profile *profile, row_id row, struct listing *one)
{
    const struct served_request_table *requests = profile->served_request;
    one->open_run = NO_ROW;
    one->row = page_request_add(
        profile->page_request,
        (struct page_request_row){
            requests->id[row], since_start(profile, requests->seen[row]), since_start(profile, requests->arrived[row]),
            since_start(profile, requests->queued[row]), since_start(profile, requests->admitted[row]),
            since_start(profile, requests->first_token[row]),
            since_start(profile, requests->end[row] == NO_INTEGER ? requests->last_seen[row] : requests->end[row]),
            requests->prompt_tokens[row], requests->output_tokens[row], requests->queue[row], requests->ttft[row],
            requests->tpot[row], requests->total[row], requests->preemptions[row], one->has_batches});
}

static void add_to_run(struct profile *profile, struct listing *one, row_id entry, row_id batch)
{
    struct page_request_run_table *runs = profile->page_request_run;
    uint8_t phase = profile->service_entry->phase[entry];
    int64_t waited = MAX(profile->entry_request->waited[entry], 0);
    row_id run = one->open_run;
    if (run != NO_ROW && runs->batch[run] + runs->batches[run] == batch && runs->phase[run] == phase && !waited)
        runs->batches[run]++;
    else if (runs->count < 2 * MOST_RUNS)
        one->open_run = page_request_run_add(runs, (struct page_request_run_row){one->row, batch, 1, phase, waited});
}

static void add_batch(struct profile *profile, struct listing *all, row_id batch)
{
    const struct served_batch_table *batches = profile->served_batch;
    int64_t start = batches->start[batch], end = batches->end[batch];
    row_id row = page_batch_add(profile->page_batch,
                                (struct page_batch_row){since_start(profile, start),
                                                        end == NO_INTEGER ? end : end - start, batches->number[batch],
                                                        profile->service_process->pid[batches->process[batch]],
                                                        batches->requests[batch], batches->tokens[batch],
                                                        batches->cache_usage[batch], batches->class[batch]});
    for (row_id entry = first_entry(profile, batch), last = entry + batches->requests[batch]; entry < last; entry++) {
        row_id request = profile->entry_request->request[entry];
        if (request != NO_ROW && all[request].has_batches)
            add_to_run(profile, &all[request], entry, row);
    }
}

void page_requests(struct profile *profile)
{
    const struct served_request_table *requests = profile->served_request;
    struct listing *all = ALLOCATE(profile->memory, struct listing, requests->count);
    row_id *order = rows_by_integer(profile->memory, requests->total, requests->count);
    row_id *slowest = ALLOCATE(profile->memory, row_id, requests->count);
    size_t count = 0;
    for (size_t i = requests->count; i--;)
        if (requests->is_selected[order[i]])
            slowest[count++] = order[i];
    size_t stride = count > SLOWEST_REQUESTS ? (count - SLOWEST_REQUESTS - 1) / SAMPLED_REQUESTS + 1 : 1;
    for (size_t i = 0; i < count; i++)
        all[slowest[i]].is_listed = i < SLOWEST_REQUESTS || (i - SLOWEST_REQUESTS) % stride == 0;
    find_batches(profile, all);
    bool *is_kept = choose_batches(profile, all, slowest, count);
    for (row_id row = 0; row < requests->count; row++)
        if (all[row].is_listed)
            add_request(profile, row, &all[row]);
    for (row_id batch = 0; batch < profile->served_batch->count; batch++)
        if (is_kept[batch])
            add_batch(profile, all, batch);
    memory_free(profile->memory, is_kept);
    memory_free(profile->memory, slowest);
    memory_free(profile->memory, order);
    memory_free(profile->memory, all);
}

static void add_bins(struct profile *profile, enum latency_kind kind, const int64_t *times)
{
    const struct served_request_table *requests = profile->served_request;
    int64_t least = INT64_MAX, most = 0;
    for (row_id row = 0; row < requests->count; row++) {
        if (requests->is_selected[row] && times[row] >= 0) {
            least = MIN(least, times[row]);
            most = MAX(most, times[row]);
        }
    }
    if (least > most)
        return;
    uint32_t counts[LATENCY_BINS] = {0};
    int64_t width = (most - least) / LATENCY_BINS + 1;
    for (row_id row = 0; row < requests->count; row++)
        if (requests->is_selected[row] && times[row] >= 0)
            counts[(times[row] - least) / width]++;
    for (int64_t bin = 0; bin <= (most - least) / width; bin++) {
        double from = (double)(least + bin * width);
        latency_bin_add(profile->latency_bin,
                        (struct latency_bin_row){(uint8_t)kind, from / 1e6, (from + (double)width) / 1e6, counts[bin]});
    }
}

void page_latency_bins(struct profile *profile)
{
    const struct served_request_table *requests = profile->served_request;
    add_bins(profile, LATENCY_QUEUE, requests->queue);
    add_bins(profile, LATENCY_TTFT, requests->ttft);
    add_bins(profile, LATENCY_TPOT, requests->tpot);
    add_bins(profile, LATENCY_TOTAL, requests->total);
}
