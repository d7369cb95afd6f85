/*
 * Follows each request through the records of all processes, in order of time.
 *
 * A request arrives at 0, waits from 1 to 4, and has its prompt of 3,000 tokens computed in two batches that end at 20
 * and 30. The front end handles its outputs at 31, 36 and 41. Its queue time is 3, its time to first token 31, its time
 * per output token (41 - 31) / 2, and its total 41. The first batch yields no token, so it ends nothing.
 *
 * The window's edges cut requests, and a figure is given only if the records show both of its ends. The first output
 * in the window is the first token only if the prompt's last batch, or the arrival, is in the window too.
 */
#include "analyse/model/passes.h"
#include "analyse/model/sort.h"

/* What is needed of a request only while its records are read. Times are NO_INTEGER until they are known. */
struct progress {
    int64_t waits_since, unbilled_wait;
    int64_t first_output, last_output, first_detokenised, finished;
    row_id latest_batch, prompt_batch; /* the second is the latest of its prompt */
    row_id arrival_process, output_process;
    uint32_t entries, entries_since_prompt, outputs, next_computed;
    bool has_run, has_waited, redoes;
    bool is_prompt_done;
    bool crosses_hosts; /* it was answered on another host than it came to, and so by another clock */
    bool lacks_first_wait, lacks_first_token, lacks_token_count;
};

struct follower {
    struct profile *profile;
    row_id *current; /* for each id, the request that has it now */
    struct progress *progress;
    size_t capacity;
};

static row_id begin_request(struct follower *follower, row_id id, int64_t time)
{
    struct profile *profile = follower->profile;
    const int64_t none = NO_INTEGER;
    row_id request = served_request_add(profile->served_request,
                                        (struct served_request_row){profile->service_id->text[id], time, none, none,
                                                                    none, none, none, time, none, none, 0, none, none,
                                                                    none, NO_REAL, .is_selected = false});
    follower->progress = memory_grow(profile->memory, follower->progress, &follower->capacity, (size_t)request + 1,
                                     sizeof *follower->progress);
    follower->progress[request] =
        (struct progress){none, 0, none, none, none, none, NO_ROW, NO_ROW, NO_ROW, NO_ROW, .next_computed = NO_ID};
    return follower->current[id] = request;
}

static row_id request_of(struct follower *follower, row_id id, int64_t time)
{
    row_id request = follower->current[id] == NO_ROW ? begin_request(follower, id, time) : follower->current[id];
    follower->profile->served_request->last_seen[request] = time;
    return request;
}

static bool share_host(const struct profile *profile, row_id a, row_id b)
{
    return a == NO_ROW || b == NO_ROW ||
           profile->service_process->host_number[a] == profile->service_process->host_number[b];
}

static void start_waiting(struct follower *follower, row_id request, int64_t time, row_id process)
{
    struct served_request_table *requests = follower->profile->served_request;
    struct progress *progress = &follower->progress[request];
    if (progress->waits_since != NO_INTEGER || progress->finished != NO_INTEGER)
        return;
    /* One that moves from a prefill node to a decode node is not preempted. */
    bool is_preempted = progress->latest_batch == NO_ROW
                            ? progress->has_run
                            : follower->profile->served_batch->process[progress->latest_batch] == process;
    progress->waits_since = time;
    progress->redoes = is_preempted;
    requests->preemptions[request] += is_preempted;
    if (!progress->has_run && requests->queued[request] == NO_INTEGER)
        requests->queued[request] = time;
}

static void stop_waiting(struct follower *follower, row_id request, int64_t time)
{
    struct served_request_table *requests = follower->profile->served_request;
    struct progress *progress = &follower->progress[request];
    if (progress->waits_since == NO_INTEGER)
        return;
    int64_t wait = MAX(time - progress->waits_since, 0);
    if (requests->admitted[request] == NO_INTEGER && requests->queued[request] != NO_INTEGER)
        requests->admitted[request] = progress->waits_since + wait;
    requests->queue[request] += wait;
    progress->unbilled_wait += wait;
    progress->has_waited = true;
    progress->waits_since = NO_INTEGER;
}

/* Asked when its id arrives at a process. One that was aborted has no end. */
static bool is_over(const struct progress *progress, row_id process)
{
    return progress->finished != NO_INTEGER || (progress->arrival_process == process && progress->entries);
}

static void take_arrival(struct follower *follower, row_id id, int64_t time, row_id process)
{
    row_id request = follower->current[id];
    /* Clients may use an id again. */
    if (request != NO_ROW && is_over(&follower->progress[request], process))
        follower->current[id] = NO_ROW;
    request = request_of(follower, id, time);
    if (follower->progress[request].arrival_process != NO_ROW)
        return;
    follower->progress[request].arrival_process = process;
    follower->profile->served_request->arrived[request] = time;
}

static void take_output(struct progress *progress, int64_t time, row_id process)
{
    if (!progress->outputs++) {
        progress->first_output = time;
        progress->output_process = process;
    }
    progress->last_output = time;
}

static void take_event(struct follower *follower, row_id event, const bool *has_own_voice)
{
    const struct service_event_table *events = follower->profile->service_event;
    struct served_request_table *requests = follower->profile->served_request;
    int64_t time = events->time[event];
    row_id process = events->process[event];
    enum request_news news = events->news[event];
    if (!has_own_voice[process])
        return;
    if (news == NEWS_ARRIVED) {
        take_arrival(follower, events->id[event], time, process);
        return;
    }
    row_id request = request_of(follower, events->id[event], time);
    struct progress *progress = &follower->progress[request];
    if (news == NEWS_WAITS || (news == NEWS_QUEUED && !progress->has_run))
        start_waiting(follower, request, time, process);
    else if (news == NEWS_LEFT_QUEUE)
        stop_waiting(follower, request, time);
    else if (news == NEWS_LEFT_RUNNING)
        progress->has_run = true;
    else if (news == NEWS_OUTPUT)
        take_output(progress, time, process);
    else if (news == NEWS_DETOKENISED && progress->entries_since_prompt <= 1 &&
             progress->first_detokenised == NO_INTEGER)
        progress->first_detokenised = time;
    else if (news == NEWS_FINISHED && progress->finished == NO_INTEGER)
        progress->finished = time;
    else if (news == NEWS_PROMPT_TOKENS)
        requests->prompt_tokens[request] = events->value[event];
    else if (news == NEWS_OUTPUT_TOKENS)
        requests->output_tokens[request] = events->value[event];
    else if (news == NEWS_CACHE_HIT && isnan(requests->cache_hit[request]))
        requests->cache_hit[request] = events->value[event] / 1e6;
    if (news < NEWS_OUTPUT || news > NEWS_FINISHED)
        return;
    row_id first_process = progress->arrival_process == NO_ROW ? progress->output_process : progress->arrival_process;
    progress->crosses_hosts |= !share_host(follower->profile, first_process, process);
    if (progress->finished != NO_INTEGER)
        requests->end[request] = time;
}

/* Only vLLM says how much of the prompt is done. For the others, it is done when a decode follows. */
static void follow_prompt(const struct profile *profile, struct progress *progress, row_id entry, row_id batch)
{
    const struct service_entry_table *entries = profile->service_entry;
    uint32_t tokens = entries->tokens[entry], computed = entries->computed[entry], prompt = entries->prompt[entry];
    bool is_counted = tokens != NO_ID && computed != NO_ID, is_prefill = entries->phase[entry] == BATCH_PREFILL;
    bool skips =
        is_counted && !progress->has_waited && progress->next_computed != NO_ID && computed > progress->next_computed;
    bool is_late = (!is_prefill && progress->prompt_batch == NO_ROW) ||
                   (!is_counted && !progress->entries && entries->iteration[entry] + 1 > 1);
    progress->next_computed = is_counted ? computed + tokens : NO_ID;
    progress->lacks_first_wait |= !progress->entries && is_late;
    progress->lacks_first_token |= (skips || is_late) && !progress->outputs;
    progress->lacks_token_count |= skips || is_late || !is_counted || (!is_prefill && tokens != 1);
    if (progress->is_prompt_done || !is_prefill) {
        progress->is_prompt_done = true;
        progress->entries_since_prompt++;
        return;
    }
    if (!is_counted && share_host(profile, progress->output_process, profile->served_batch->process[batch])) {
        progress->outputs = 0;
        progress->first_output = progress->first_detokenised = NO_INTEGER;
    }
    progress->prompt_batch = batch;
    progress->is_prompt_done = is_counted && prompt != NO_ID && computed + tokens >= prompt;
}

static void take_batch(struct follower *follower, row_id batch)
{
    struct profile *profile = follower->profile;
    const struct served_batch_table *batches = profile->served_batch;
    const struct service_schedule_table *schedules = profile->service_schedule;
    const struct service_entry_table *entries = profile->service_entry;
    struct entry_request_table *owners = profile->entry_request;
    row_id schedule = batches->schedule[batch], first = schedules->first_entry[schedule];
    for (row_id entry = first; entry < first + batches->requests[batch]; entry++) {
        row_id request = request_of(follower, entries->id[entry], schedules->end[schedule]);
        struct progress *progress = &follower->progress[request];
        stop_waiting(follower, request, schedules->start[schedule]);
        follow_prompt(profile, progress, entry, batch);
        row_id previous = progress->latest_batch;
        bool goes_on =
            !progress->has_waited && previous < batch && batches->process[previous] == batches->process[batch];
        progress->redoes &= progress->has_waited || entries->phase[entry] == BATCH_PREFILL;
        owners->request[entry] = request;
        owners->previous[entry] = goes_on ? previous : NO_ROW;
        owners->waited[entry] = progress->unbilled_wait;
        owners->redoes[entry] = progress->redoes;
        if (entries->prompt[entry] != NO_ID)
            profile->served_request->prompt_tokens[request] = entries->prompt[entry];
        profile->served_request->is_selected[request] |= batches->is_selected[batch];
        progress->latest_batch = batch;
        progress->entries++;
        progress->unbilled_wait = 0;
        progress->has_run = true;
        progress->has_waited = false;
    }
}

static int64_t between(int64_t start, int64_t end)
{
    return start == NO_INTEGER || end == NO_INTEGER || end < start ? NO_INTEGER : end - start;
}

static int64_t first_token_of(const struct profile *profile, const struct progress *progress, row_id request)
{
    const struct served_request_table *requests = profile->served_request;
    bool has_arrival = requests->arrived[request] != NO_INTEGER;
    if (!has_arrival)
        return progress->outputs && progress->outputs == requests->output_tokens[request] ? progress->first_output
                                                                                          : NO_INTEGER;
    if (progress->lacks_first_token)
        return NO_INTEGER;
    if (progress->outputs)
        return share_host(profile, progress->arrival_process, progress->output_process) ? progress->first_output
                                                                                        : NO_INTEGER;
    row_id batch = progress->prompt_batch;
    if (batch == NO_ROW || (!progress->is_prompt_done && progress->finished == NO_INTEGER))
        return NO_INTEGER;
    if (progress->first_detokenised != NO_INTEGER)
        return progress->crosses_hosts ? NO_INTEGER : progress->first_detokenised;
    /* vLLM reports every output, so the window ended before this one. */
    bool is_reported = progress->next_computed != NO_ID;
    return !is_reported && share_host(profile, progress->arrival_process, profile->served_batch->process[batch])
               ? profile->served_batch->end[batch]
               : NO_INTEGER;
}

static void finish_request(struct profile *profile, const struct progress *progress, row_id request)
{
    struct served_request_table *requests = profile->served_request;
    const struct facts *facts = profile->facts;
    int64_t arrived = requests->arrived[request], since = MAX(requests->seen[request] - facts->start, 0);
    bool is_finished = progress->finished != NO_INTEGER;
    if (requests->output_tokens[request] == NO_INTEGER && is_finished && arrived != NO_INTEGER && progress->entries &&
        !progress->lacks_token_count && progress->last_output >= progress->finished)
        requests->output_tokens[request] = progress->outputs;
    int64_t first = requests->first_token[request] = first_token_of(profile, progress, request);
    int64_t decoding = between(first, is_finished ? MAX(progress->finished, progress->last_output) : NO_INTEGER);
    int64_t tokens = requests->output_tokens[request];
    requests->ttft[request] = between(arrived, first);
    requests->tpot[request] =
        decoding == NO_INTEGER || tokens < 2 ? NO_INTEGER : (decoding + (tokens - 1) / 2) / (tokens - 1);
    requests->total[request] = between(arrived, requests->end[request]);
    if (progress->crosses_hosts)
        requests->tpot[request] = requests->total[request] = NO_INTEGER;
    problems_raise(profile->problem_log, PROBLEM_request_across_hosts, progress->crosses_hosts, NULL);
    if (requests->admitted[request] == NO_INTEGER || progress->lacks_first_wait || progress->waits_since != NO_INTEGER)
        requests->queue[request] = NO_INTEGER;
    if (requests->admitted[request] == NO_INTEGER || progress->lacks_first_wait)
        requests->queued[request] = requests->admitted[request] = NO_INTEGER;
    if (!facts->steps.count)
        requests->is_selected[request] = !facts->time.end || (since >= facts->time.start && since < facts->time.end);
}

/* A request takes the lane that was freed last. */
static void assign_lanes(struct profile *profile)
{
    struct served_request_table *requests = profile->served_request;
    row_id *by_end = rows_by_integer(profile->memory, requests->last_seen, requests->count);
    uint32_t *freed = ALLOCATE(profile->memory, uint32_t, requests->count), freed_count = 0, lanes = 0;
    for (row_id request = 0, ended = 0; request < requests->count; request++) {
        while (requests->last_seen[by_end[ended]] < requests->seen[request])
            freed[freed_count++] = requests->lane[by_end[ended++]];
        requests->lane[request] = freed_count ? freed[--freed_count] : ++lanes;
    }
    memory_free(profile->memory, freed);
    memory_free(profile->memory, by_end);
}

/* For each process, false if its batches only repeat another's. */
static bool *find_own_voices(const struct profile *profile)
{
    bool *is_own = ALLOCATE(profile->memory, bool, profile->service_process->count);
    memset(is_own, true, profile->service_process->count);
    for (row_id row = 0; row < profile->service_schedule->count; row++)
        is_own[profile->service_schedule->process[row]] = false;
    for (row_id row = 0; row < profile->served_batch->count; row++)
        is_own[profile->served_batch->process[row]] = true;
    return is_own;
}

/* A batch counts when its scheduling ends, as the queues' changes lie within that. */
static void follow_records(struct follower *follower)
{
    const struct profile *profile = follower->profile;
    const struct served_batch_table *batches = profile->served_batch;
    const struct service_event_table *events = profile->service_event;
    bool *is_own = find_own_voices(profile);
    struct sort_item *order = ALLOCATE(profile->memory, struct sort_item, batches->count);
    for (row_id batch = 0; batch < batches->count; batch++)
        order[batch] = (struct sort_item){(uint64_t)profile->service_schedule->end[batches->schedule[batch]], batch};
    sort_items(profile->memory, order, batches->count);
    for (row_id event = 0, next = 0; event < events->count || next < batches->count;) {
        if (next == batches->count || (event < events->count && (uint64_t)events->time[event] <= order[next].key))
            take_event(follower, event++, is_own);
        else
            take_batch(follower, order[next++].row);
    }
    memory_free(profile->memory, order);
    memory_free(profile->memory, is_own);
}

void serving_requests(struct profile *profile)
{
    size_t ids = profile->service_id->count;
    struct follower follower = {profile, no_rows(profile->memory, ids), ALLOCATE(profile->memory, struct progress, ids),
                                ids};
    table_reserve(&profile->entry_request->any, profile->service_entry->count);
    for (row_id entry = 0; entry < profile->service_entry->count; entry++)
        entry_request_add(profile->entry_request, (struct entry_request_row){NO_ROW, NO_ROW, 0, false});
    follow_records(&follower);
    for (row_id request = 0; request < profile->served_request->count; request++)
        finish_request(profile, &follower.progress[request], request);
    memory_free(profile->memory, follower.progress);
    memory_free(profile->memory, follower.current);
    assign_lanes(profile);
}
