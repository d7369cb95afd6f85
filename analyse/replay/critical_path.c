/*
 * Reads the critical path off a replay: from the end of each step, back along the edge that came last into each node,
 * until the time at which the step began. An edge that reaches beyond that counts in proportion.
 */
#include "analyse/base/byte_map.h"
#include "analyse/base/number.h"
#include "analyse/model/sort.h"
#include "analyse/replay/job_graph.h"

#include <inttypes.h>

/* Predictions are withheld if the replay misses the measured step by more than this share. */
#define LARGEST_ERROR 0.05

static const uint8_t PATH_KIND_OF_WORK[WORK_KIND_COUNT] = {[WORK_HOST] = PATH_HOST,
                                                           [WORK_GC] = PATH_HOST,
                                                           [WORK_PAUSE] = PATH_HOST,
                                                           [WORK_LAUNCH] = PATH_LAUNCH,
                                                           [WORK_LATENCY] = PATH_LAUNCH,
                                                           [WORK_KERNEL] = PATH_KERNEL,
                                                           [WORK_AI_CPU] = PATH_KERNEL,
                                                           [WORK_COPY] = PATH_COPY,
                                                           [WORK_OTHER_TASK] = PATH_LAUNCH,
                                                           [WORK_COLLECTIVE] = PATH_COMMUNICATION,
                                                           [WORK_LINK] = PATH_COMMUNICATION,
                                                           [WORK_ABSENT_PEER] = PATH_COMMUNICATION,
                                                           [WORK_BUBBLE] = PATH_COMMUNICATION,
                                                           [WORK_UNKNOWN] = PATH_UNKNOWN};

struct walk {
    const struct job_graph *graph;
    double *totals;                      /* by label, in ns of all steps */
    struct path_segment_table *segments; /* or NULL */
};

static string_id name_of(const struct job_graph *graph, const struct job_label *label)
{
    struct strings *strings = graph->job->strings;
    const struct work_label_row *work = &label->work;
    switch (work->kind) {
    case WORK_GC:
        return strings_add_text(strings, "Python's garbage collector");
    case WORK_PAUSE:
        return strings_add_text(strings, "the server's pauses between steps");
    case WORK_ABSENT_PEER:
        return label->peer >= 0 ? strings_printf(strings, "the wait for rank %" PRId64, label->peer)
                                : strings_printf(strings, "the wait for member %u of group %s", work->member,
                                                 strings_text(strings, work->group_hash));
    case WORK_BUBBLE:
        return strings_printf(strings, "the wait for the other end of %s", strings_text(strings, work->name));
    default:
        if (work->name != NO_STRING || work->function != NO_STRING)
            return work->name != NO_STRING ? work->name : work->function;
        return strings_add_text(strings, work->kind == WORK_HOST     ? "host code outside operators"
                                         : work->kind == WORK_LAUNCH ? "launch calls"
                                                                     : "unnamed tasks");
    }
}

static int64_t rank_or_none(const struct job_graph *graph, uint32_t member)
{
    int64_t rank = graph->job->ranks[member].rank;
    return rank == NO_RANK ? NO_INTEGER : rank;
}

/* Segments are found last first. One that goes on with the same work lengthens the one behind it. */
static void add_segment(struct walk *walk, const struct job_step *step, const struct edge *edge,
                        const struct piece *largest, double start, double end)
{
    const struct job_graph *graph = walk->graph;
    const struct job_label *label = &graph->labels[largest->label];
    struct path_segment_table *segments = walk->segments;
    uint32_t member = graph->nodes[edge->to].member;
    struct path_segment_row row = {member,
                                   rank_or_none(graph, member),
                                   step->number,
                                   PATH_KIND_OF_WORK[label->work.kind],
                                   name_of(graph, label),
                                   MIN(largest->time / edge->length, 1),
                                   graph->ranks[member].zero + llround(start),
                                   graph->ranks[member].zero + llround(end)};
    row_id last = segments->count - 1;
    if (row.end <= row.start)
        return;
    if (!segments->count || segments->member[last] != member || segments->step[last] != row.step ||
        segments->name[last] != row.name || segments->start[last] != row.end) {
        path_segment_add(segments, row);
        return;
    }
    double before = (double)(row.end - row.start), behind = (double)(segments->end[last] - segments->start[last]);
    segments->share[last] = (row.share * before + segments->share[last] * behind) / (before + behind);
    segments->start[last] = row.start;
}

static void walk_step(struct walk *walk, const struct job_step *step)
{
    const struct job_graph *graph = walk->graph;
    double begin = graph->times[step->begin], reached = graph->times[step->end];
    for (row_id node = step->end; reached > begin && graph->causes[node] != NO_ROW;) {
        const struct edge *edge = &graph->edges[graph->causes[node]];
        const struct piece *first = graph->pieces + edge->first_piece, *end = graph->pieces + edge->end_piece;
        const struct piece *largest = first;
        double start = MAX(graph->times[edge->from], begin), work = 0;
        node = edge->from;
        for (const struct piece *piece = first; piece < end; piece++) {
            work += graph->factors[piece->label] * piece->time;
            largest = piece->time > largest->time ? piece : largest;
        }
        /* Where two clocks disagree, an edge leads back in time. */
        if (start >= reached || work <= 0)
            continue;
        for (const struct piece *piece = first; piece < end; piece++)
            walk->totals[piece->label] += graph->factors[piece->label] * piece->time * (reached - start) / work;
        if (walk->segments && edge->length > 0)
            add_segment(walk, step, edge, largest, start, reached);
        reached = start;
    }
}

/* Labels that differ only in what the path does not show share an entry. They are made to sum to `ms`. */
static void list_entries(const struct walk *walk, double ms, struct critical_path *path)
{
    const struct job_graph *graph = walk->graph;
    struct path_entry_table *entries = path->entries;
    struct byte_map rows = byte_map_empty(graph->memory);
    double sum = 0, to_ms = 1 / (1e6 * (double)graph->step_count);
    for (size_t index = 0; index < graph->label_count; index++)
        sum += walk->totals[index] * to_ms;
    to_ms *= sum > ms ? ms / sum : 1;
    for (size_t index = 0; index < graph->label_count; index++) {
        const struct job_label *label = &graph->labels[index];
        if (walk->totals[index] <= 0)
            continue;
        struct path_entry_row row = {rank_or_none(graph, label->member), PATH_KIND_OF_WORK[label->work.kind],
                                     name_of(graph, label), label->work.place, .function = label->work.function};
        const uint32_t key[] = {label->member, row.kind, row.name, row.place, row.function};
        struct byte_entry *known = byte_map_at(&rows, key, sizeof key);
        if (known->value == KEY_ABSENT)
            known->value = path_entry_add(entries, row);
        entries->ms[known->value] += walk->totals[index] * to_ms;
        path->unknown_ms += row.kind == PATH_UNKNOWN ? walk->totals[index] * to_ms : 0;
        path->pause_ms += label->work.kind == WORK_PAUSE ? walk->totals[index] * to_ms : 0;
    }
    if (round_to(ms - sum, 6) > 0) {
        string_id name = strings_add_text(graph->job->strings, "what the replay does not explain");
        path_entry_add(entries, (struct path_entry_row){NO_INTEGER, PATH_UNKNOWN, name, .ms = ms - sum});
        path->unknown_ms += ms - sum;
    }
    sort_largest_first(&entries->any, entries->ms);
    byte_map_free(&rows);
}

static void reverse_rows(struct table *table)
{
    row_id *rows = ALLOCATE(table->memory, row_id, table->count);
    for (row_id i = 0; i < table->count; i++)
        rows[i] = table->count - 1 - i;
    table_select(table, rows, table->count);
    memory_free(table->memory, rows);
}

struct critical_path find_critical_path(struct job_graph *graph, const struct change *changes, size_t count)
{
    struct critical_path path = graph->facts;
    path.steps = graph->step_count;
    path.first_step = graph->steps->number;
    path.last_step = graph->steps[graph->step_count - 1].number;
    path.replayed_ms = replay(graph, changes, count);
    path.entries = (struct path_entry_table *)table_create(graph->memory, &TABLE_SCHEMAS[TABLE_path_entry]);
    path.segments = (struct path_segment_table *)table_create(graph->memory, &TABLE_SCHEMAS[TABLE_path_segment]);
    struct walk walk = {graph, ALLOCATE(graph->memory, double, graph->label_count), count ? NULL : path.segments};
    for (const struct job_step *step = graph->steps + graph->step_count; step-- > graph->steps;) {
        path.measured_ms += (graph->nodes[step->end].time - graph->nodes[step->begin].time) / (double)path.steps / 1e6;
        walk_step(&walk, step);
    }
    reverse_rows(&path.segments->any);
    list_entries(&walk, count ? path.replayed_ms : path.measured_ms, &path);
    path.is_reliable = !count && fabs(path.replayed_ms - path.measured_ms) <= LARGEST_ERROR * path.measured_ms;
    memory_free(graph->memory, walk.totals);
    return path;
}

void critical_path_free(struct critical_path *path)
{
    if (!path->entries)
        return;
    table_destroy(&path->entries->any);
    table_destroy(&path->segments->any);
    *path = (struct critical_path){0};
}
