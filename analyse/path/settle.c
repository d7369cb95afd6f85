/*
 * Makes the table `dependency`: orders each lane's moments, and gives every dependency its own duration.
 *
 * Work keeps the time that it took. A wait has none: it ends when the last of its causes has come, and a latency later.
 * That latency is measured only for the cause that did come last. The others get the rank's median for their kind, so
 * that they take over at the right time when a change makes them last.
 *
 * A kernel starts at 100. Its launch returned at 40, and the kernel before it ended at 99. So it follows that kernel by
 * 1, and its launch by the 9 that launches usually take to an idle stream. Were the kernel before it to end at 20, it
 * would start at 49.
 */
#include "analyse/model/causal_order.h"
#include "analyse/model/sort.h"
#include "analyse/path/builder.h"

/* In ns. No usual latency is longer than the first. Without a launch, more than the second is not explained. */
#define LONGEST_USUAL_LATENCY 50000
#define LONGEST_UNSEEN_LATENCY 20000
/* The median of a kind is taken from this many of its latencies. */
#define SAMPLES 1024

struct settler {
    struct builder *builder;
    struct moment_table *moments;
    row_id *firsts;     /* where the links to each moment begin, and behind the last their number */
    struct link *links; /* by their later moment */
    bool *is_queue;     /* by lane */
    int64_t usual[DEPENDENCY_KIND_COUNT];
    struct program_reader *program;
    row_id queue_label, unknown_label;
};

static enum dependency_kind kind_on_lane(const struct settler *settler, row_id from, row_id to)
{
    const struct moment_table *moments = settler->moments;
    if (moments->lane[to] != PROGRAM_LANE)
        return settler->is_queue[moments->lane[to]] ? AFTER_DEQUEUE : AFTER_STREAM;
    return moments->lane[from] == PROGRAM_LANE && moments->thread[from] != moments->thread[to] ? AFTER_HAND_OVER
                                                                                               : AFTER_THREAD;
}

/* Another thread may issue work while the program waits. That must not turn the wait so far into work. */
static bool lies_within_wait(const struct moment_table *moments, row_id previous, row_id moment)
{
    row_id end = previous + 1; /* as add_wait leaves them */
    return moments->lane[moment] == PROGRAM_LANE && moments->lane[previous] == PROGRAM_LANE && end < moments->count &&
           moments->lane[end] == PROGRAM_LANE && moments->work[end] == LANE_WAITS &&
           moments->time[moment] < moments->time[end];
}

static void link_lanes(struct settler *settler, const row_id *by_time)
{
    struct builder *builder = settler->builder;
    const struct moment_table *moments = settler->moments;
    row_id *latest = ALLOCATE(builder->profile->memory, row_id, builder->lane_count);
    for (uint32_t lane = 0; lane < builder->lane_count; lane++)
        latest[lane] = builder->origin;
    for (row_id i = 0; i < moments->count; i++) {
        row_id moment = by_time[i], *previous = &latest[moments->lane[moment]];
        if (moments->lane[moment] == NO_LANE)
            continue;
        add_link(builder, *previous, moment, kind_on_lane(settler, *previous, moment));
        if (lies_within_wait(moments, *previous, moment))
            moments->work[moment] = LANE_WAITS;
        else
            *previous = moment;
    }
    memory_free(builder->profile->memory, latest);
}

static void group_links(struct settler *settler)
{
    const struct builder *builder = settler->builder;
    row_id count = settler->moments->count;
    row_id *firsts = settler->firsts = ALLOCATE(builder->profile->memory, row_id, (size_t)count + 1);
    settler->links = ALLOCATE(builder->profile->memory, struct link, builder->link_count);
    for (size_t i = 0; i < builder->link_count; i++)
        firsts[builder->links[i].to]++;
    for (row_id moment = 1; moment <= count; moment++)
        firsts[moment] += firsts[moment - 1];
    for (size_t i = builder->link_count; i--;)
        settler->links[--firsts[builder->links[i].to]] = builder->links[i];
}

/* By time, but where clocks disagree a moment's causes are drawn before it. A link that would close a circle is cut. */
static void order_moments(struct settler *settler, const row_id *by_time)
{
    struct builder *builder = settler->builder;
    struct memory *memory = builder->profile->memory;
    row_id *causes = ALLOCATE(memory, row_id, builder->link_count);
    for (size_t i = 0; i < builder->link_count; i++)
        causes[i] = settler->links[i].from;
    builder->order = causal_order(memory, by_time, settler->moments->count, settler->firsts, causes);
    for (size_t i = 0; i < builder->link_count; i++)
        settler->links[i].from = causes[i];
    memory_free(memory, causes);
}

static bool waits(const struct moment_table *moments, row_id moment)
{
    return moments->work[moment] == LANE_WAITS || moments->work[moment] == LANE_WAITS_UNSEEN;
}

/* The link that let the moment come, or NULL if it has none. */
static const struct link *last_cause(const struct settler *settler, row_id moment)
{
    const struct link *last = NULL;
    int64_t latest = INT64_MIN;
    for (const struct link *link = settler->links + settler->firsts[moment];
         link < settler->links + settler->firsts[moment + 1]; link++) {
        int64_t ready =
            link->from == NO_ROW ? INT64_MIN : settler->moments->time[link->from] + settler->usual[link->kind];
        last = ready > latest ? link : last;
        latest = MAX(latest, ready);
    }
    return last;
}

static void find_usual_latencies(struct settler *settler)
{
    struct memory *memory = settler->builder->profile->memory;
    const struct moment_table *moments = settler->moments;
    double(*samples)[SAMPLES] = memory_alloc(memory, DEPENDENCY_KIND_COUNT, sizeof *samples);
    size_t counts[DEPENDENCY_KIND_COUNT] = {0};
    for (row_id moment = 0; moment < moments->count; moment++) {
        const struct link *cause = waits(moments, moment) ? last_cause(settler, moment) : NULL;
        if (cause && cause->from != settler->builder->origin && counts[cause->kind] < SAMPLES)
            samples[cause->kind][counts[cause->kind]++] = (double)(moments->time[moment] - moments->time[cause->from]);
    }
    for (unsigned kind = 0; kind < DEPENDENCY_KIND_COUNT; kind++) {
        double median = counts[kind] && kind != AFTER_STEP ? lower_median(memory, samples[kind], counts[kind]) : 0;
        settler->usual[kind] = (int64_t)MAX(MIN(median, LONGEST_USUAL_LATENCY), 0);
    }
    memory_free(memory, samples);
}

/* Adds the pieces of a link into a wait, and returns its latency. */
static int64_t settle_wait(struct settler *settler, const struct link *link, bool is_last)
{
    const struct moment_table *moments = settler->moments;
    int64_t start = moments->time[link->from], distance = moments->time[link->to] - start;
    int64_t duration = is_last ? distance : MIN(distance, settler->usual[link->kind]);
    bool is_unexplained = moments->work[link->to] == LANE_WAITS_UNSEEN && duration > LONGEST_UNSEEN_LATENCY;
    if (duration > 0 && (is_unexplained || settler->is_queue[moments->lane[link->to]])) {
        add_lane_pieces(settler->program, is_unexplained ? settler->unknown_label : settler->queue_label, start,
                        start + duration);
        return 0;
    }
    if (is_last && duration > 0)
        count_work(settler->builder, LATENCY_LABEL, start, duration);
    return duration;
}

static void add_dependencies(struct settler *settler, row_id moment)
{
    struct profile *profile = settler->builder->profile;
    const struct moment_table *moments = settler->moments;
    const struct link *last = waits(moments, moment) ? last_cause(settler, moment) : NULL;
    for (const struct link *link = settler->links + settler->firsts[moment];
         link < settler->links + settler->firsts[moment + 1]; link++) {
        if (link->from == NO_ROW)
            continue;
        int64_t start = moments->time[link->from], end = moments->time[moment], latency = 0;
        if (last)
            latency = settle_wait(settler, link, link == last);
        else if (moments->work[moment] == LANE_RUNS_PROGRAM)
            add_program_pieces(settler->program, moments->thread[moment], start, end);
        else if (moments->work[moment] != LANE_MEETS)
            add_lane_pieces(settler->program, moments->work[moment], start, end);
        dependency_add(profile->dependency, (struct dependency_row){link->from, moment, link->kind, latency,
                                                                    profile->dependency_piece->count});
    }
}

void settle_dependencies(struct builder *builder)
{
    struct profile *profile = builder->profile;
    struct settler settler = {builder,
                              profile->moment,
                              .is_queue = ALLOCATE(profile->memory, bool, builder->lane_count),
                              .program = program_reader_for(builder),
                              .queue_label = plain_label(builder, WORK_LAUNCH, "the task queue"),
                              .unknown_label = plain_label(builder, WORK_UNKNOWN, "idle for no recorded reason")};
    for (size_t slot = 0; slot < builder->queue_lanes.capacity; slot++)
        if (builder->queue_lanes.slots[slot].used)
            settler.is_queue[builder->queue_lanes.slots[slot].value] = true;
    row_id *by_time = rows_by_integer(profile->memory, profile->moment->time, profile->moment->count);
    link_lanes(&settler, by_time);
    group_links(&settler);
    order_moments(&settler, by_time);
    find_usual_latencies(&settler);
    table_reserve(&profile->dependency->any, builder->link_count);
    for (row_id i = 0; i < profile->moment->count; i++)
        add_dependencies(&settler, builder->order[i]);
    program_reader_free(settler.program);
    const void *blocks[] = {by_time, settler.firsts, settler.links, settler.is_queue};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        memory_free(profile->memory, blocks[i]);
}
