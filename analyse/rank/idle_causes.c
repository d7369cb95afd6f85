/*
 * Charges each gap on the device to where the work that ends it was meanwhile: not yet issued, in the task queue, in
 * its launch call, or on its way to the device. The first of these is divided further by what the issuing thread did.
 *
 * The device idles at 0-10. The kernel that starts at 10 was enqueued by 6 and dequeued at 7, and its launch call
 * returned at 9. So 6 go to the host, 1 to the queue, 2 to the launch and 1 to the device. If the thread was in the
 * user's load() at 0-4 and in aten::mm at 4-6, the host's 6 go to those two places. Had the launch returned before 0,
 * the whole gap would be the device's.
 */
#include "analyse/model/sort.h"
#include "analyse/rank/accounting.h"
#include "analyse/rank/host_activity.h"

/* The host is looked at during waits of at least this many ns. */
#define LONG_WAIT 1000000

/* Until the end, the columns of times hold totals of ns. */
struct charger {
    struct profile *profile;
    struct host_activity *host;
    struct byte_map causes;
    struct key_map sites;
    struct intervals pauses;
    row_id *dispatch_of_call;
    row_id plain_rows[STAGE_COUNT];
    row_id task, collective; /* the first that start behind the current gap */
    size_t pause;
    struct key_map step_names;
    bool is_before_receive;
    int64_t shift;            /* gaps are charged on the host's clock */
    string_id graph_launch;   /* the type of the task that replays a graph */
    struct sort_item *queued; /* the lengths of the gaps before work that was launched already */
    size_t queued_count, queued_capacity;
};

/* The way of one piece of work to the device. */
struct way {
    uint32_t thread;
    row_id op;
    int64_t issued, dequeued, launched;
    string_id name; /* of the operator, or else of the step whose thread launched it */
};

struct cause {
    uint32_t stage;
    string_id op, source, function;
    uint32_t is_before_op;
};

static string_id place_of(const struct profile *profile, struct cause cause)
{
    static const char *const STAGE_PLACES[STAGE_COUNT] = {PLACE_OUTSIDE_OPERATORS,
                                                          "garbage collection",
                                                          "the task queue",
                                                          "launch calls",
                                                          "the wait from launch to start",
                                                          "not attributed",
                                                          "the turn of another device"};
    const char *op = text_of(profile, cause.op);
    if (cause.stage != STAGE_HOST)
        return intern(profile, STAGE_PLACES[cause.stage]);
    if (!profile->account->has_operators[0] && cause.function == NO_STRING)
        return intern(profile, "host time before a launch");
    if (is_backward_node(op))
        return intern(profile, PLACE_BACKWARD_PASS);
    if (cause.source != NO_STRING)
        return cause.source;
    if (cause.function != NO_STRING)
        return cause.function;
    return *op && !cause.is_before_op ? cause.op : intern(profile, STAGE_PLACES[STAGE_HOST]);
}

static row_id row_of(struct charger *charger, struct cause cause)
{
    struct profile *profile = charger->profile;
    struct byte_entry *entry = byte_map_at(&charger->causes, &cause, sizeof cause);
    if (entry->value == KEY_ABSENT) {
        string_id op =
            cause.is_before_op ? strings_printf(profile->strings, "before %s", text_of(profile, cause.op)) : cause.op;
        entry->value =
            idle_cause_add(profile->idle_cause, (struct idle_cause_row){(uint8_t)cause.stage, place_of(profile, cause),
                                                                        op, cause.source, .function = cause.function});
    }
    return entry->value;
}

static void charge_row(struct charger *charger, row_id row, int64_t duration)
{
    charger->profile->idle_cause->ms[row] += (double)duration;
    charger->profile->idle_cause->before_receive_ms[row] += charger->is_before_receive ? (double)duration : 0;
}

static void charge_stage(struct charger *charger, enum idle_stage stage, const struct way *way, int64_t duration)
{
    if (duration <= 0)
        return;
    bool is_plain = !way || way->name == NO_STRING;
    if (is_plain && charger->plain_rows[stage] == NO_ROW)
        charger->plain_rows[stage] = row_of(charger, (struct cause){.stage = stage});
    charge_row(
        charger,
        is_plain ? charger->plain_rows[stage]
                 : row_of(charger, (struct cause){stage, way->name, .source = source_line_of(charger->host, way->op)}),
        duration);
}

/* Times are on the host's clock. */
static void note_delay(struct charger *charger, int64_t start, int64_t end)
{
    struct host_delay_table *delays = charger->profile->host_delay;
    if (delays->count && delays->end[delays->count - 1] == start - charger->shift)
        delays->end[delays->count - 1] = end - charger->shift;
    else if (start < end)
        host_delay_add(delays, (struct host_delay_row){start - charger->shift, .end = end - charger->shift});
}

static void charge_host(struct charger *charger, const struct way *way, int64_t time, int64_t end)
{
    const struct intervals *pauses = &charger->pauses;
    if (charger->profile->account->losses[0] & LOSS_HOST_CAUSE) {
        charge_stage(charger, STAGE_HOST, NULL, end - time);
        return;
    }
    while (time < end) {
        while (charger->pause < pauses->count && pauses->items[charger->pause].end <= time)
            charger->pause++;
        struct interval pause =
            charger->pause < pauses->count ? pauses->items[charger->pause] : (struct interval){INT64_MAX, INT64_MAX};
        bool is_paused = pause.start <= time;
        struct host_moment moment = host_moment_at(charger->host, way->thread, time);
        struct cause cause = {is_paused ? STAGE_GC : STAGE_HOST, .function = moment.function};
        /* With no frames to go by, the code between operators is named after the operator that it leads to. */
        cause.is_before_op = moment.op == NO_ROW && moment.function == NO_STRING && way->name != NO_STRING;
        row_id op = cause.is_before_op ? way->op : moment.op;
        cause.op = cause.is_before_op ? way->name : op == NO_ROW ? NO_STRING : charger->profile->op->name[op];
        cause.source = source_line_of(charger->host, op);
        int64_t until = MIN(MIN(end, moment.until), is_paused ? pause.end : pause.start);
        charge_row(charger, row_of(charger, cause), until - time);
        if (!is_paused)
            note_delay(charger, time, until);
        time = until;
    }
}

static bool fills_time(const struct profile *profile, row_id task)
{
    return is_accounted_device(profile, profile->task->device[task]) &&
           (profile->task->kernel[task] != NO_ROW || profile->task->kind[task] == TASK_COPY ||
            is_unnamed_kernel(profile, task));
}

/* The first work on the device behind a gap. */
struct next_work {
    int64_t start; /* INT64_MAX if there is none */
    row_id call;
};

/* A graph's kernels were launched when it was captured. What the device waits for is the launch of the graph. */
static row_id graph_launch_within(const struct charger *charger, struct interval gap)
{
    const struct task_table *tasks = charger->profile->task;
    for (row_id task = charger->task; task-- && tasks->start[task] >= gap.start;)
        if (tasks->type[task] == charger->graph_launch && tasks->call[task] != NO_ROW &&
            is_accounted_device(charger->profile, tasks->device[task]))
            return tasks->call[task];
    return NO_ROW;
}

static struct next_work find_next_work(struct charger *charger, struct interval gap)
{
    int64_t time = gap.end;
    const struct profile *profile = charger->profile;
    const struct task_table *tasks = profile->task;
    const struct collective_table *collectives = profile->collective;
    while (charger->task < tasks->count && (tasks->start[charger->task] < time || !fills_time(profile, charger->task)))
        charger->task++;
    while (charger->collective < collectives->count &&
           (collectives->start[charger->collective] < time ||
            !is_accounted_device(profile, collectives->device[charger->collective])))
        charger->collective++;
    bool has_task = charger->task < tasks->count, has_collective = charger->collective < collectives->count;
    charger->is_before_receive = has_collective && exchange_of(profile, charger->collective) == EXCHANGE_RECEIVE;
    struct next_work next = {INT64_MAX, NO_ROW};
    if (has_collective && (!has_task || collectives->start[charger->collective] <= tasks->start[charger->task]))
        next = (struct next_work){collectives->start[charger->collective], collectives->call[charger->collective]};
    else if (has_task)
        next = (struct next_work){tasks->start[charger->task], tasks->call[charger->task]};
    row_id graph = graph_launch_within(charger, gap);
    next.call = graph == NO_ROW ? next.call : graph;
    return next;
}

/* A step without an operator goes by the name that it has in the trace. */
static string_id name_of_launcher(struct charger *charger, row_id dispatch)
{
    const struct profile *profile = charger->profile;
    row_id op = profile->dispatch->op[dispatch], step = profile->dispatch->step[dispatch];
    if (op != NO_ROW)
        return profile->op->name[op];
    if (step == NO_ROW)
        return NO_STRING;
    string_id *name = key_map_at(&charger->step_names, step);
    if (*name == KEY_ABSENT)
        *name = strings_printf(profile->strings, "ProfilerStep#%s", text_of(profile, profile->step->label[step]));
    return *name;
}

static struct way way_of(struct charger *charger, row_id call)
{
    const struct profile *profile = charger->profile;
    int64_t called = profile->call->start[call];
    struct way way = {profile->call->thread[call], NO_ROW, called, called, profile->call->end[call], NO_STRING};
    row_id dispatch = charger->dispatch_of_call[call];
    if (dispatch == NO_ROW)
        return way;
    row_id enqueue = profile->dispatch->enqueue[dispatch], dequeue = profile->dispatch->dequeue[dispatch];
    way.op = profile->dispatch->op[dispatch];
    way.name = name_of_launcher(charger, dispatch);
    if (dequeue != NO_ROW)
        way.issued = way.dequeued = profile->dequeue->start[dequeue];
    if (enqueue != NO_ROW) {
        way.issued = MIN(profile->enqueue->end[enqueue], way.dequeued);
        way.thread = profile->enqueue->thread[enqueue];
    }
    return way;
}

static void note_queued_gap(struct charger *charger, int64_t length)
{
    charger->queued = memory_grow(charger->profile->memory, charger->queued, &charger->queued_capacity,
                                  charger->queued_count + 1, sizeof *charger->queued);
    charger->queued[charger->queued_count++] = (struct sort_item){(uint64_t)length, 0};
}

static void charge_gap(struct charger *charger, struct interval gap)
{
    int64_t start = gap.start + charger->shift, end = gap.end + charger->shift;
    struct way way = {charger->profile->account->thread[0], NO_ROW, end, end, end, NO_STRING};
    struct next_work next = find_next_work(charger, gap);
    if (next.start != INT64_MAX && next.call == NO_ROW) {
        charge_stage(charger, STAGE_UNKNOWN, NULL, end - start);
        return;
    }
    if (next.call != NO_ROW && charger->profile->call->end[next.call] <= start) {
        charge_stage(charger, STAGE_DEVICE, NULL, end - start);
        if (next.start == gap.end)
            note_queued_gap(charger, end - start);
        return;
    }
    if (next.call != NO_ROW)
        way = way_of(charger, next.call);
    int64_t issued = MIN(MAX(way.issued, start), end), dequeued = MIN(MAX(way.dequeued, issued), end);
    int64_t launched = MIN(MAX(way.launched, dequeued), end);
    charge_host(charger, &way, start, issued);
    note_delay(charger, issued, launched);
    charge_stage(charger, STAGE_QUEUE, &way, dequeued - issued);
    charge_stage(charger, STAGE_LAUNCH, &way, launched - dequeued);
    charge_stage(charger, STAGE_DEVICE, NULL, end - launched);
}

/* Only an operator that blocks for long is the wait as the host sees it; short ones are the host running ahead. */
static void find_wait_sites(struct charger *charger, int64_t time, int64_t end)
{
    struct profile *profile = charger->profile;
    struct wait_site_table *sites = profile->wait_site;
    while (time < end) {
        struct host_moment moment = host_moment_at(charger->host, profile->account->thread[0], time);
        int64_t until = MIN(end, moment.until);
        if (moment.op != NO_ROW && until - time >= LONG_WAIT) {
            struct wait_site_row site = {profile->op->name[moment.op],
                                         .source = source_line_of(charger->host, moment.op)};
            row_id row = key_map_number(&charger->sites, key_of_pair(site.op, site.source));
            if (row == sites->count)
                wait_site_add(sites, site);
            sites->ms[row] += (double)(until - time);
        }
        time = until;
    }
}

/* Reads the causes in their final order, so that a place's first row is its largest. */
static void sum_by_place(struct profile *profile)
{
    const struct idle_cause_table *causes = profile->idle_cause;
    struct idle_location_table *places = profile->idle_location;
    struct key_map rows = {.memory = profile->memory};
    for (row_id cause = 0; cause < causes->count; cause++) {
        row_id row = key_map_number(&rows, causes->place[cause]);
        if (row == places->count)
            idle_location_add(places,
                              (struct idle_location_row){causes->stage[cause], causes->place[cause], causes->op[cause],
                                                         .function = causes->function[cause]});
        places->ms[row] += causes->ms[cause];
        places->op_ms[row] += causes->op[cause] == places->op[row] ? causes->ms[cause] : 0;
        places->before_receive_ms[row] += causes->before_receive_ms[cause];
    }
    sort_largest_first(&places->any, places->ms);
    key_map_free(&rows);
}

static void turn_totals_into_means(struct profile *profile)
{
    struct idle_cause_table *causes = profile->idle_cause;
    for (row_id row = 0; row < causes->count; row++) {
        causes->ms[row] = ms_per_step(profile, causes->ms[row]);
        causes->before_receive_ms[row] = ms_per_step(profile, causes->before_receive_ms[row]);
    }
    for (row_id row = 0; row < profile->wait_site->count; row++)
        profile->wait_site->ms[row] = ms_per_step(profile, profile->wait_site->ms[row]);
    sort_largest_first(&causes->any, causes->ms);
    sort_largest_first(&profile->wait_site->any, profile->wait_site->ms);
}

static void sum_queued_gaps(struct charger *charger)
{
    size_t count = charger->queued_count, middle = count / 2;
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += (double)charger->queued[i].key;
    sort_items(charger->profile->memory, charger->queued, count);
    if (count)
        queued_gap_add(charger->profile->queued_gap,
                       (struct queued_gap_row){(int64_t)count, ms_per_step(charger->profile, total),
                                               .median_us = (double)charger->queued[middle].key / 1e3});
}

static void charge_idle_time(struct profile *profile)
{
    const struct step_span_table *spans = profile->step_span;
    if (!profile->step_account->count)
        return;
    struct charger charger = {profile,
                              host_activity_of(profile, profile->account->thread[0], ALL_TIME),
                              byte_map_empty(profile->memory),
                              {.memory = profile->memory},
                              gc_pauses_of(profile),
                              no_rows(profile->memory, profile->call->count),
                              .step_names = {.memory = profile->memory},
                              .shift = profile->account->shift[0],
                              .graph_launch = intern(profile, "MODEL_EXECUTE")};
    fill_with_no_row(charger.plain_rows, STAGE_COUNT);
    for (row_id row = 0; row < profile->dispatch->count; row++)
        if (profile->dispatch->call[row] != NO_ROW)
            charger.dispatch_of_call[profile->dispatch->call[row]] = row;
    for (row_id span = 0; span < spans->count; span++) {
        struct interval gap = {spans->start[span], spans->end[span]};
        if (spans->other_computes[span])
            charge_stage(&charger, STAGE_OTHER_DEVICE, NULL, gap.end - gap.start);
        else if (spans->part[span] == PART_IDLE)
            charge_gap(&charger, gap);
        else if (spans->part[span] == PART_PEER_WAIT && gap.end - gap.start >= LONG_WAIT)
            find_wait_sites(&charger, gap.start + charger.shift, gap.end + charger.shift);
    }
    sum_queued_gaps(&charger);
    turn_totals_into_means(profile);
    sum_by_place(profile);
    host_activity_free(charger.host);
    byte_map_free(&charger.causes);
    key_map_free(&charger.sites);
    key_map_free(&charger.step_names);
    intervals_free(&charger.pauses);
    memory_free(profile->memory, charger.dispatch_of_call);
    memory_free(profile->memory, charger.queued);
}

void rank_idle_causes(struct profile *profile)
{
    for_each_account(profile, charge_idle_time, "idle_cause idle_location queued_gap wait_site host_delay");
}
