/* A server's headline figures, and what its requests lose to prefills and to a full KV cache. */
#include "analyse/base/intervals.h"
#include "analyse/model/passes.h"
#include "analyse/model/sort.h"
#include "analyse/serving/batch_costs.h"

#define NS_IN_MS 1e6

static double percentile(const struct sort_item *sorted, size_t count, double share)
{
    return key_percentile(sorted, count, share) / NS_IN_MS;
}

static void add_latency(struct profile *profile, enum latency_kind kind, const int64_t *times)
{
    const struct served_request_table *requests = profile->served_request;
    struct sort_item *items = ALLOCATE(profile->memory, struct sort_item, requests->count);
    size_t count = 0;
    double sum = 0;
    for (row_id request = 0; request < requests->count; request++) {
        if (!requests->is_selected[request] || times[request] == NO_INTEGER)
            continue;
        items[count++].key = (uint64_t)times[request];
        sum += (double)times[request];
    }
    sort_items(profile->memory, items, count);
    struct latency_row row = {(uint8_t)kind, 0, NO_REAL, NO_REAL, NO_REAL, NO_REAL, NO_REAL};
    if (count)
        row = (struct latency_row){(uint8_t)kind,
                                   (int64_t)count,
                                   sum / (double)count / NS_IN_MS,
                                   percentile(items, count, 0.5),
                                   percentile(items, count, 0.9),
                                   percentile(items, count, 0.99),
                                   percentile(items, count, 1)};
    latency_add(profile->latency, row);
    memory_free(profile->memory, items);
}

struct mean {
    double sum, count;
};

static void mean_add(struct mean *mean, bool is_known, double value)
{
    mean->sum += is_known ? value : 0;
    mean->count += is_known;
}

static double mean_of(struct mean mean)
{
    return mean.count > 0 ? mean.sum / mean.count : NO_REAL;
}

static void add_class(struct profile *profile, enum batch_class class)
{
    const struct served_batch_table *batches = profile->served_batch;
    struct mean requests = {0}, tokens = {0}, ms = {0};
    int64_t most = 0;
    for (row_id batch = 0; batch < batches->count; batch++) {
        if (!batches->is_selected[batch] || batches->class[batch] != class)
            continue;
        most = MAX(most, batches->requests[batch]);
        mean_add(&requests, true, batches->requests[batch]);
        mean_add(&tokens, batches->tokens[batch] != NO_INTEGER, (double)batches->tokens[batch]);
        mean_add(&ms, batches->end[batch] != NO_INTEGER, (double)run_time(batches, batch) / NS_IN_MS);
    }
    if (most)
        batch_summary_add(profile->batch_summary,
                          (struct batch_summary_row){(uint8_t) class, (int64_t)requests.count, mean_of(requests), most,
                                                     mean_of(tokens), mean_of(ms)});
}

struct tally_of_batches {
    const struct profile *profile;
    struct batch_costs costs;
    /* For each batch: when it was scheduled, and for how long its scheduler's cache had been full by then. */
    int64_t *scheduled, *full_before;
};

static bool is_full(const struct served_batch_table *batches, row_id batch)
{
    return batches->cache_usage[batch] >= FULL_CACHE;
}

/* For how long the cache had been full at a time before a batch. */
static int64_t full_until(const struct tally_of_batches *tally, row_id batch, int64_t time)
{
    const struct served_batch_table *batches = tally->profile->served_batch;
    row_id first = batch - batches->number[batch];
    size_t earlier = count_at_most(tally->scheduled + first, batches->number[batch], time);
    if (!earlier)
        return 0;
    row_id last = first + (row_id)earlier - 1;
    return tally->full_before[last] + (is_full(batches, last) ? time - tally->scheduled[last] : 0);
}

static void count_entry(const struct tally_of_batches *tally, struct server_row *server, row_id batch, row_id entry)
{
    const struct profile *profile = tally->profile;
    const struct entry_request_table *owners = profile->entry_request;
    int64_t waited = owners->waited[entry];
    if (owners->redoes[entry])
        server->full_cache_ms +=
            ((double)waited + (double)own_prefill(profile, &tally->costs, batch, entry)) / NS_IN_MS;
    else if (waited && tally->full_before[batch])
        server->full_cache_ms +=
            (double)(tally->full_before[batch] - full_until(tally, batch, tally->scheduled[batch] - waited)) / NS_IN_MS;
    struct batch_cost cost = cost_since(&tally->costs, owners->previous[entry], batch);
    if (profile->service_entry->phase[entry] != BATCH_DECODE || cost.unknown)
        return;
    server->decode_steps++;
    server->stalled_steps += cost.prefill > 0;
    server->stall_ms += (double)cost.prefill / NS_IN_MS;
    server->longest_stall_ms = fmax(server->longest_stall_ms, (double)cost.prefill / NS_IN_MS);
}

static void count_batches(const struct profile *profile, struct server_row *server, struct interval *window)
{
    const struct served_batch_table *batches = profile->served_batch;
    struct tally_of_batches tally = {profile, batch_costs_of(profile, NULL),
                                     ALLOCATE(profile->memory, int64_t, batches->count),
                                     ALLOCATE(profile->memory, int64_t, batches->count)};
    struct mean usage = {0};
    for (row_id batch = 0; batch < batches->count; batch++) {
        int64_t now = tally.scheduled[batch] = profile->service_schedule->start[batches->schedule[batch]];
        if (batches->number[batch])
            tally.full_before[batch] =
                tally.full_before[batch - 1] + (is_full(batches, batch - 1) ? now - tally.scheduled[batch - 1] : 0);
        if (!batches->is_selected[batch])
            continue;
        *window = (struct interval){MIN(window->start, now), MAX(window->end, MAX(now, batches->end[batch]))};
        server->batches++;
        server->full_batches += is_full(batches, batch);
        server->largest_prefill = MAX(server->largest_prefill, batches->prefill_tokens[batch]);
        server->peak_cache_usage = fmax(server->peak_cache_usage, batches->cache_usage[batch]);
        mean_add(&usage, !isnan(batches->cache_usage[batch]), batches->cache_usage[batch]);
        row_id first = profile->service_schedule->first_entry[batches->schedule[batch]];
        for (row_id entry = first; entry < first + batches->requests[batch]; entry++)
            count_entry(&tally, server, batch, entry);
    }
    server->mean_cache_usage = mean_of(usage);
    batch_costs_free(&tally.costs);
    memory_free(profile->memory, tally.scheduled);
    memory_free(profile->memory, tally.full_before);
}

/* What the batches show of one request. */
struct shares {
    uint32_t decodes, selected_decodes;
    bool has_prefill, has_selected_prompt; /* the second is of the last batch of its prompt */
};

static struct shares *find_shares(const struct profile *profile)
{
    const struct served_batch_table *batches = profile->served_batch;
    const struct service_entry_table *entries = profile->service_entry;
    struct shares *all = ALLOCATE(profile->memory, struct shares, profile->served_request->count);
    for (row_id batch = 0; batch < batches->count; batch++) {
        row_id first = profile->service_schedule->first_entry[batches->schedule[batch]];
        for (row_id entry = first; entry < first + batches->requests[batch]; entry++) {
            struct shares *shares = &all[profile->entry_request->request[entry]];
            if (entries->phase[entry] == BATCH_PREFILL && !shares->decodes) {
                shares->has_prefill = true;
                shares->has_selected_prompt = batches->is_selected[batch];
            } else {
                shares->decodes++;
                shares->selected_decodes += batches->is_selected[batch];
            }
        }
    }
    return all;
}

/*
 * A whole request's tokens are spread over its steps, which is right for speculation too. One that the window cuts
 * counts a token for each step in it.
 */
static void count_tokens(const struct profile *profile, struct server_row *server)
{
    const struct served_request_table *requests = profile->served_request;
    struct shares *all = find_shares(profile);
    double prompts = 0, outputs = 0;
    for (row_id request = 0; request < requests->count; request++) {
        struct shares shares = all[request];
        int64_t tokens = requests->output_tokens[request];
        bool is_whole = requests->total[request] != NO_INTEGER && tokens > 0;
        if (!profile->served_batch->count)
            shares = (struct shares){1, requests->is_selected[request] && is_whole, true,
                                     requests->is_selected[request] && is_whole};
        bool has_first = shares.has_selected_prompt && (shares.decodes || requests->first_token[request] != NO_INTEGER);
        prompts += has_first ? (double)MAX(requests->prompt_tokens[request], 0) : 0;
        outputs += has_first +
                   shares.selected_decodes *
                       (is_whole && shares.has_prefill && shares.decodes ? (double)(tokens - 1) / shares.decodes : 1);
    }
    server->prompt_tokens = llround(prompts);
    server->output_tokens = llround(outputs);
    memory_free(profile->memory, all);
}

void serving_summary(struct profile *profile)
{
    const struct served_request_table *requests = profile->served_request;
    struct server_row server = {.largest_prefill = NO_INTEGER, .peak_cache_usage = NO_REAL};
    struct interval window = {INT64_MAX, 0};
    count_batches(profile, &server, &window);
    bool is_bounded_by_batches = server.batches && has_trait(profile, TRAIT_SELECTION);
    for (row_id request = 0; request < requests->count; request++) {
        if (!requests->is_selected[request])
            continue;
        server.requests++;
        server.whole_requests += requests->total[request] != NO_INTEGER;
        server.preemptions += requests->preemptions[request];
        if (!is_bounded_by_batches)
            window = (struct interval){MIN(window.start, requests->seen[request]),
                                       MAX(window.end, requests->last_seen[request])};
    }
    if (!server.requests && !server.batches)
        return;
    server.duration = window.end - window.start;
    count_tokens(profile, &server);
    server_add(profile->server, server);
    const int64_t *times[LATENCY_KIND_COUNT] = {requests->queue, requests->ttft, requests->tpot, requests->total};
    for (unsigned kind = 0; kind < LATENCY_KIND_COUNT; kind++)
        add_latency(profile, kind, times[kind]);
    static const enum batch_class CLASSES[] = {BATCH_PREFILL, BATCH_MIXED, BATCH_DECODE, BATCH_OTHER};
    for (size_t i = 0; i < COUNT_OF(CLASSES); i++)
        add_class(profile, CLASSES[i]);
}
