/*
 * Reduces a rank's dependencies to the graph that its digest keeps.
 *
 * The program, the queue and a stream run side by side like the rails of a ladder, with a rung for each launch. A path
 * crosses such a ladder only once between two waits of the program, so most rungs can go: if one is kept for each
 * 1/128 of the program's time between those waits, a path that would have taken another is off by no more than that.
 * The last rung that a stream really waited for is kept too, so the steps as they were lose nothing.
 *
 * What remains are long chains without a branch. Each becomes one edge, with its work summed by label:
 *
 *     a -matmul 5-> b -add 1-> c -matmul 4-> d     becomes     a -{matmul 9, add 1}-> d
 *
 * Steps and collectives keep their moments, because the ranks are joined there.
 */
#include "analyse/model/sort.h"
#include "analyse/path/builder.h"

/* A full queue only holds the host back where it is far ahead, so that matters less. */
#define RUNGS 128
#define RUNGS_OF_FULL_QUEUES 16
#define KINDS_OF_RUNG (DEPENDENCY_KIND_COUNT - AFTER_ENQUEUE)

/* The rungs of one kind into one lane. */
struct ladder {
    size_t stretch;   /* between two pauses of the program, from 1 */
    int64_t next;     /* the time from which a rung is kept again */
    row_id last_used; /* the last dropped one that was waited for, unless a later one was kept */
};

struct reducer {
    struct builder *builder;
    const struct dependency_table *dependencies;
    bool *is_dropped; /* by dependency */
    struct junction {
        row_id entries, exits;
        row_id entry; /* its last dependency that is kept */
        row_id node;  /* NO_ROW if it is not kept */
        bool is_pinned;
    } * junctions;  /* by moment */
    row_id *pieces; /* by label: its row in the edge that is being made */
};

static row_id first_piece(const struct dependency_table *dependencies, row_id row)
{
    return row ? dependencies->pieces_end[row - 1] : 0;
}

static bool was_waited_for(const struct profile *profile, row_id row)
{
    const struct dependency_table *dependencies = profile->dependency;
    int64_t end = profile->moment->time[dependencies->from[row]] + dependencies->latency[row];
    for (row_id piece = first_piece(dependencies, row); piece < dependencies->pieces_end[row]; piece++)
        end += profile->dependency_piece->time[piece];
    return end >= profile->moment->time[dependencies->to[row]];
}

static void keep_last_used(struct reducer *reducer, struct ladder *ladder)
{
    if (ladder->stretch && ladder->last_used != NO_ROW)
        reducer->is_dropped[ladder->last_used] = false;
    ladder->last_used = NO_ROW;
}

static void thin_ladders(struct reducer *reducer)
{
    const struct builder *builder = reducer->builder;
    const struct profile *profile = builder->profile;
    const struct dependency_table *dependencies = reducer->dependencies;
    size_t count = builder->pause_count, ladder_count = (size_t)builder->lane_count * KINDS_OF_RUNG;
    struct sort_item *pauses = ALLOCATE(profile->memory, struct sort_item, count);
    for (row_id i = 0; i < count; i++)
        pauses[i] = (struct sort_item){signed_key(builder->pauses[i].end), i};
    sort_items(profile->memory, pauses, count);
    struct ladder *ladders = ALLOCATE(profile->memory, struct ladder, ladder_count);
    for (row_id row = 0; row < dependencies->count; row++) {
        enum dependency_kind kind = dependencies->kind[row];
        if (kind < AFTER_ENQUEUE)
            continue;
        struct ladder *ladder =
            &ladders[profile->moment->lane[dependencies->to[row]] * KINDS_OF_RUNG + kind - AFTER_ENQUEUE];
        int64_t time = profile->moment->time[dependencies->from[row]];
        size_t passed = items_at_most(pauses, count, signed_key(time));
        if (ladder->stretch != passed + 1) {
            keep_last_used(reducer, ladder);
            *ladder = (struct ladder){passed + 1, INT64_MIN, NO_ROW};
        }
        reducer->is_dropped[row] = time < ladder->next;
        if (was_waited_for(profile, row))
            ladder->last_used = row;
        if (reducer->is_dropped[row])
            continue;
        int64_t start = passed ? builder->pauses[pauses[passed - 1].row].end : builder->window.start;
        int64_t end = passed < count ? builder->pauses[pauses[passed].row].start : builder->window.end;
        ladder->next = time + (end - start) / (kind <= AFTER_LAUNCH ? RUNGS : RUNGS_OF_FULL_QUEUES);
    }
    for (size_t i = 0; i < ladder_count; i++)
        keep_last_used(reducer, &ladders[i]);
    memory_free(profile->memory, pauses);
    memory_free(profile->memory, ladders);
}

/* Also drops what leads to no step and no collective. */
static void count_branches(struct reducer *reducer)
{
    const struct dependency_table *dependencies = reducer->dependencies;
    for (row_id row = dependencies->count; row--;) {
        struct junction *to = &reducer->junctions[dependencies->to[row]];
        reducer->is_dropped[row] |= (!to->exits && !to->is_pinned) ||
                                    reducer->builder->profile->moment->work[dependencies->to[row]] == LANE_MEETS;
        if (reducer->is_dropped[row])
            continue;
        to->entries++;
        to->entry = row;
        reducer->junctions[dependencies->from[row]].exits++;
    }
}

static bool needs_node(const struct reducer *reducer, const struct junction *junction)
{
    const struct dependency_table *dependencies = reducer->dependencies;
    if (junction->is_pinned || !junction->exits || junction->entries != 1)
        return junction->is_pinned || junction->exits;
    /* A bare latency is as well repeated on each way out. */
    return junction->exits > 1 &&
           (dependencies->pieces_end[junction->entry] > first_piece(dependencies, junction->entry) ||
            reducer->junctions[dependencies->from[junction->entry]].node == NO_ROW);
}

static void add_edge(struct reducer *reducer, row_id row)
{
    struct profile *profile = reducer->builder->profile;
    const struct dependency_table *dependencies = reducer->dependencies;
    struct graph_piece_table *pieces = profile->graph_piece;
    struct graph_edge_row edge = {.from = NO_ROW};
    for (row_id first = pieces->count; edge.from == NO_ROW; row = reducer->junctions[dependencies->from[row]].entry) {
        for (row_id piece = first_piece(dependencies, row); piece < dependencies->pieces_end[row]; piece++) {
            row_id label = profile->dependency_piece->label[piece], *sum = &reducer->pieces[label];
            if (*sum == NO_ROW || *sum < first)
                *sum = graph_piece_add(pieces, (struct graph_piece_row){label, 0});
            pieces->time[*sum] += profile->dependency_piece->time[piece];
        }
        edge.latency += dependencies->latency[row];
        edge.from = reducer->junctions[dependencies->from[row]].node;
    }
    edge.pieces_end = pieces->count;
    graph_edge_add(profile->graph_edge, edge);
}

void reduce_graph(struct builder *builder)
{
    struct profile *profile = builder->profile;
    const struct dependency_table *dependencies = profile->dependency;
    struct reducer reducer = {builder, dependencies, ALLOCATE(profile->memory, bool, dependencies->count),
                              ALLOCATE(profile->memory, struct junction, profile->moment->count),
                              no_rows(profile->memory, profile->work_label->count)};
    /* Until the nodes are known, these columns hold moments. */
    const struct {
        row_id *rows, count;
    } pins[] = {{profile->graph_step->begin, profile->graph_step->count},
                {profile->graph_step->end, profile->graph_step->count},
                {profile->graph_meeting->arrival, profile->graph_meeting->count},
                {profile->graph_meeting->end, profile->graph_meeting->count}};
    for (size_t i = 0; i < COUNT_OF(pins); i++)
        for (row_id row = 0; row < pins[i].count; row++)
            reducer.junctions[pins[i].rows[row]].is_pinned = true;
    thin_ladders(&reducer);
    count_branches(&reducer);
    for (row_id i = 0, row = 0; i < profile->moment->count; i++) {
        row_id moment = builder->order[i];
        struct junction *junction = &reducer.junctions[moment];
        bool is_kept = needs_node(&reducer, junction);
        for (; row < dependencies->count && dependencies->to[row] == moment; row++)
            if (is_kept && !reducer.is_dropped[row])
                add_edge(&reducer, row);
        struct graph_node_row node = {profile->moment->time[moment], profile->graph_edge->count};
        junction->node = is_kept ? graph_node_add(profile->graph_node, node) : NO_ROW;
    }
    for (size_t i = 0; i < COUNT_OF(pins); i++)
        for (row_id row = 0; row < pins[i].count; row++)
            pins[i].rows[row] = reducer.junctions[pins[i].rows[row]].node;
    memory_free(profile->memory, reducer.is_dropped);
    memory_free(profile->memory, reducer.junctions);
    memory_free(profile->memory, reducer.pieces);
}
