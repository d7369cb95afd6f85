/*
 * Makes the batches, and finds the one that each span of a worker ran.
 *
 * No record names a batch, so a span is matched by its set of requests. Decodes repeat one set for many steps; of those
 * a span takes the latest that was scheduled before it began. An engine may schedule ahead, though. Say batches 7 and 8
 * have the same requests and are scheduled at 0 and 4, and the worker is busy with batch 6 until 5. Its next span, at
 * 5, is not 8: batch 7 was scheduled while the worker was busy, and has not run yet. The same holds for a batch that
 * was scheduled too recently to have run, and for SGLang's handling of results, which always comes in order.
 *
 * With tensor parallelism each of SGLang's ranks schedules the same batches. Only the first such process counts.
 */
#include "analyse/model/passes.h"
#include "analyse/model/sort.h"

/* How many batches an engine may have scheduled ahead. */
#define MOST_AHEAD 8

static uint64_t key_of_work(const struct profile *profile, row_id schedule)
{
    const struct service_entry_table *entries = profile->service_entry;
    uint64_t key = 0;
    row_id first = profile->service_schedule->first_entry[schedule];
    for (row_id entry = first; entry < first + profile->service_schedule->entries[schedule]; entry++)
        key += hash_mix(entries->id[entry], entries->phase[entry]);
    return key;
}

static row_id end_of_process(const row_id *process, row_id count, row_id first)
{
    row_id end = first;
    while (end < count && process[end] == process[first])
        end++;
    return end;
}

/* Whether most of these schedulings are those of an earlier process. If not, it remembers them for later ones. */
static bool repeats_another(const struct profile *profile, struct key_map *seen, row_id first, row_id end)
{
    row_id repeated = 0;
    for (row_id row = first; seen->count && row < end; row++)
        repeated += key_map_get(seen, key_of_work(profile, row)) != KEY_ABSENT;
    bool repeats = repeated > (end - first) / 2;
    for (row_id row = first; !repeats && end < profile->service_schedule->count && row < end; row++)
        *key_map_at(seen, key_of_work(profile, row)) = 0;
    return repeats;
}

static bool is_selected(const struct facts *facts, uint32_t number, int64_t time)
{
    int64_t since = time - facts->start;
    return ranges_hold(&facts->steps, number) &&
           (!facts->time.end || (MAX(since, 0) >= facts->time.start && since < facts->time.end));
}

static void add_batch(struct profile *profile, row_id schedule, uint32_t number)
{
    const struct service_schedule_table *schedules = profile->service_schedule;
    const struct service_entry_table *entries = profile->service_entry;
    struct served_batch_row batch = {.start = INT64_MAX,
                                     .end = NO_INTEGER,
                                     .cache_usage = NO_REAL,
                                     .number = number,
                                     .requests = schedules->entries[schedule],
                                     .schedule = schedule,
                                     .process = schedules->process[schedule],
                                     .cache = NO_ROW,
                                     .is_selected = is_selected(profile->facts, number, schedules->start[schedule])};
    for (row_id entry = schedules->first_entry[schedule]; entry < schedules->first_entry[schedule] + batch.requests;
         entry++) {
        int64_t *tokens = entries->phase[entry] == BATCH_PREFILL ? &batch.prefill_tokens : &batch.decode_tokens;
        *tokens =
            *tokens == NO_INTEGER || entries->tokens[entry] == NO_ID ? NO_INTEGER : *tokens + entries->tokens[entry];
        batch.prefills += entries->phase[entry] == BATCH_PREFILL;
        batch.class |= entries->phase[entry];
    }
    bool has_tokens = batch.prefill_tokens != NO_INTEGER && batch.decode_tokens != NO_INTEGER;
    batch.tokens = has_tokens ? batch.prefill_tokens + batch.decode_tokens : NO_INTEGER;
    served_batch_add(profile->served_batch, batch);
}

static void add_batches(struct profile *profile)
{
    const struct service_schedule_table *schedules = profile->service_schedule;
    struct key_map seen = {.memory = profile->memory};
    for (row_id first = 0, end; first < schedules->count; first = end) {
        end = end_of_process(schedules->process, schedules->count, first);
        if (repeats_another(profile, &seen, first, end))
            continue;
        /* A process that writes both names writes them for the same batches. */
        uint8_t name = memchr(schedules->name + first, ROW_BATCH_SCHEDULE, end - first) ? ROW_BATCH_SCHEDULE
                                                                                        : ROW_BATCH_PROCESSING;
        for (row_id row = first, number = 0; row < end; row++)
            if (schedules->name[row] == name)
                add_batch(profile, row, number++);
    }
    key_map_free(&seen);
}

/* The batches by their set of requests, and then by time. */
struct matcher {
    struct profile *profile;
    struct sort_item *items;
    size_t count;
    size_t first, end; /* the items of the set that was asked for last */
};

static int64_t scheduled_at(const struct matcher *matcher, size_t item)
{
    const struct profile *profile = matcher->profile;
    return profile->service_schedule->start[profile->served_batch->schedule[matcher->items[item].row]];
}

static struct matcher matcher_for(struct profile *profile)
{
    const struct served_batch_table *batches = profile->served_batch;
    struct matcher matcher = {profile, ALLOCATE(profile->memory, struct sort_item, batches->count), batches->count, 0,
                              0};
    for (row_id row = 0; row < batches->count; row++)
        matcher.items[row] =
            (struct sort_item){(uint64_t)profile->service_schedule->start[batches->schedule[row]], row};
    sort_items(profile->memory, matcher.items, matcher.count);
    for (size_t i = 0; i < matcher.count; i++)
        matcher.items[i].key = (uint64_t)profile->service_schedule->key[batches->schedule[matcher.items[i].row]];
    sort_items(profile->memory, matcher.items, matcher.count);
    return matcher;
}

/* The first item that has a later key, or this key and a later time. */
static size_t item_behind(const struct matcher *matcher, size_t low, size_t high, uint64_t key, int64_t time)
{
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        uint64_t found = matcher->items[middle].key;
        if (found < key || (found == key && (time == INT64_MAX || (time > 0 && scheduled_at(matcher, middle) <= time))))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void find_set(struct matcher *matcher, uint64_t key)
{
    if (matcher->first < matcher->end && matcher->items[matcher->first].key == key)
        return;
    matcher->first = matcher->end = item_behind(matcher, 0, matcher->count, key, 0);
    if (matcher->first < matcher->count && matcher->items[matcher->first].key == key)
        matcher->end = item_behind(matcher, matcher->first, matcher->count, key, INT64_MAX);
}

static bool is_on_host_of(const struct profile *profile, row_id process, row_id batch)
{
    const uint32_t *hosts = profile->service_process->host_number;
    return hosts[process] == hosts[profile->served_batch->process[batch]];
}

/* How far a process's clock is ahead of its scheduler's on another host, by the sets that were scheduled only once. */
static int64_t clock_lead(struct matcher *matcher, row_id first, row_id end)
{
    const struct profile *profile = matcher->profile;
    const struct service_span_table *spans = profile->service_span;
    const struct service_process_table *processes = profile->service_process;
    int64_t lead = INT64_MAX;
    bool has_hosts = false;
    for (row_id process = 0; process < processes->count; process++)
        has_hosts |= processes->host_number[process] != 0;
    /* The first span may be of a batch that was scheduled before the window, and the last of one behind it. */
    for (row_id span = first; has_hosts && span < end; span++) {
        find_set(matcher, (uint64_t)spans->key[span]);
        if (matcher->end - matcher->first == 1 && spans->key[span] != spans->key[first] &&
            !is_on_host_of(profile, spans->process[span], matcher->items[matcher->first].row))
            lead = MIN(lead, spans->start[span] - scheduled_at(matcher, matcher->first));
    }
    return lead == INT64_MAX ? 0 : lead;
}

/* What a process's latest span of one name was. */
struct latest {
    int64_t scheduled, end;
};

/* Whether a batch that is not the latest of its set can still have been waiting when a span began. */
static bool may_be_waiting(const struct latest *latest, enum service_row name, int64_t scheduled, int64_t start,
                           int64_t end)
{
    return scheduled > latest->scheduled &&
           (name == ROW_POSTPROCESS || scheduled < latest->end || start - scheduled < (end - start) / 2);
}

static row_id match_span(struct matcher *matcher, struct latest *latest, row_id span, int64_t lead)
{
    const struct service_span_table *spans = matcher->profile->service_span;
    uint64_t key = (uint64_t)spans->key[span];
    int64_t start = spans->start[span] - lead, end = spans->end[span] - lead;
    find_set(matcher, key);
    size_t item = item_behind(matcher, matcher->first, matcher->end, key, MAX(start, 0));
    if (item > matcher->first && scheduled_at(matcher, item - 1) > latest->scheduled)
        item--;
    else if (item == matcher->end || scheduled_at(matcher, item) > end)
        return NO_ROW;
    for (int i = 0; i < MOST_AHEAD && item > matcher->first &&
                    may_be_waiting(latest, spans->name[span], scheduled_at(matcher, item - 1), start, end);
         i++)
        item--;
    *latest = (struct latest){scheduled_at(matcher, item), end};
    return matcher->items[item].row;
}

static void match_process(struct matcher *matcher, row_id first, row_id end)
{
    struct profile *profile = matcher->profile;
    const struct service_span_table *spans = profile->service_span;
    struct latest latest[SERVICE_ROW_COUNT] = {{0}};
    int64_t lead = clock_lead(matcher, first, end), enclosed_until = 0;
    row_id enclosing = NO_ROW;
    for (row_id span = first; span < end; span++) {
        /* SGLang's forward names no request, and lies within a span that does. */
        row_id batch = spans->start[span] < enclosed_until ? enclosing : NO_ROW;
        bool is_enclosed = spans->name[span] == ROW_FORWARD && batch != NO_ROW &&
                           profile->service_schedule->key[profile->served_batch->schedule[batch]] == spans->key[span];
        if (spans->requests[span] && !is_enclosed)
            batch = match_span(matcher, &latest[spans->name[span]], span, lead);
        if (spans->name[span] == ROW_RUNNER_EXEC || spans->name[span] == ROW_MODEL_EXEC) {
            enclosing = batch;
            enclosed_until = spans->end[span];
        }
        span_batch_add(profile->span_batch, (struct span_batch_row){batch});
    }
}

/* A batch runs from the first start to the last end of its spans on the scheduler's host, one batch at a time. */
static void time_batches(struct profile *profile)
{
    const struct service_span_table *spans = profile->service_span;
    struct served_batch_table *batches = profile->served_batch;
    for (row_id span = 0; span < spans->count; span++) {
        row_id batch = profile->span_batch->batch[span];
        if (batch == NO_ROW || spans->name[span] == ROW_HAND_OVER ||
            !is_on_host_of(profile, spans->process[span], batch))
            continue;
        batches->start[batch] = MIN(batches->start[batch], spans->start[span]);
        batches->end[batch] = MAX(batches->end[batch], spans->end[span]);
    }
    int64_t reached = 0;
    for (row_id batch = 0; batch < batches->count; batch++) {
        reached = batches->number[batch] ? reached : 0;
        if (batches->end[batch] == NO_INTEGER) {
            batches->start[batch] = profile->service_schedule->end[batches->schedule[batch]];
            continue;
        }
        batches->start[batch] = MIN(MAX(batches->start[batch], reached), batches->end[batch]);
        reached = MAX(reached, batches->end[batch]);
    }
}

static void add_cache_usage(struct profile *profile)
{
    const struct cache_sample_table *samples = profile->cache_sample;
    struct served_batch_table *batches = profile->served_batch;
    row_id next = 0, latest = NO_ROW;
    for (row_id batch = 0; batch < batches->count; batch++) {
        row_id process = batches->process[batch];
        int64_t scheduled = profile->service_schedule->end[batches->schedule[batch]];
        for (; next < samples->count && (samples->process[next] < process ||
                                         (samples->process[next] == process && samples->time[next] <= scheduled));
             next++)
            latest = isnan(samples->usage[next]) ? latest : next;
        if (latest != NO_ROW && samples->process[latest] == process) {
            batches->cache[batch] = latest;
            batches->cache_usage[batch] = samples->usage[latest];
        }
    }
}

void serving_batches(struct profile *profile)
{
    const struct service_span_table *spans = profile->service_span;
    add_batches(profile);
    struct matcher matcher = matcher_for(profile);
    for (row_id first = 0, end; first < spans->count; first = end) {
        end = end_of_process(spans->process, spans->count, first);
        match_process(&matcher, first, end);
    }
    memory_free(profile->memory, matcher.items);
    time_batches(profile);
    add_cache_usage(profile);
}
