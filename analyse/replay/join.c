/*
 * Copies the ranks' graphs into one, on one clock, and finds the steps that they have in common.
 *
 * The ranks share a fixed number of pieces, so a large job is replayed for fewer steps: each rank gives the steps that
 * fit its share, and always the first that counts.
 */
#include "analyse/model/sort.h"
#include "analyse/replay/attendances.h"

#define SHARED_PIECES 4000000
#define GRAPH_TABLES "work_label graph_node graph_edge graph_piece graph_step graph_meeting graph_leg"
/* In the keys of collectives. Those that no other rank has are numbered apart. */
#define KEY_ON_HOST (1ULL << 62)
#define KEY_ALONE (1ULL << 63)

/* A row of some rank's graph_step, with the nodes of the job. */
struct rank_step {
    struct graph_step_row row;
    uint32_t member;
};

struct joiner {
    struct job_graph *graph;
    struct profile profile; /* of the rank that is being copied */
    struct attendances attendances;
    struct rank_step *steps;
    size_t step_count, step_capacity;
    bool has_zero;
    int64_t zero, first_end; /* on the job's clock: the first rank's first node, and the end of its first step */
};

static row_id row_before(const uint32_t *ends, row_id row)
{
    return row ? ends[row - 1] : 0;
}

static row_id steps_within_share(const struct profile *profile, size_t share)
{
    const struct graph_step_table *steps = profile->graph_step;
    bool has_counted = false;
    row_id taken = 0;
    for (; taken < steps->count; has_counted |= steps->is_counted[taken++]) {
        row_id edges = profile->graph_node->edges_end[steps->end[taken]];
        if (has_counted && (size_t)edges + row_before(profile->graph_edge->pieces_end, edges) > share)
            break;
    }
    return taken;
}

/* Where no collective ties a host's clock to the job's, its first step is taken to end with the first rank's. */
static int64_t zero_of(struct joiner *joiner, const struct job_rank *rank)
{
    const struct job *job = joiner->graph->job;
    const int64_t *times = joiner->profile.graph_node->time;
    int64_t end = times[joiner->profile.graph_step->end[0]], lead = job->hosts ? end - job_time(job, rank, end) : 0;
    if (!joiner->has_zero) {
        joiner->has_zero = true;
        joiner->zero = times[0] - lead;
        joiner->first_end = end - lead;
    } else if (rank->host && !job->hosts[rank->host].is_tied) {
        lead = end - joiner->first_end;
    }
    return joiner->zero + lead;
}

static void copy_labels(struct job_graph *graph, uint32_t member, const struct work_label_table *labels)
{
    const struct job_rank *rank = &graph->job->ranks[member];
    graph->labels = memory_grow(graph->memory, graph->labels, &graph->label_capacity,
                                graph->label_count + labels->count, sizeof *graph->labels);
    for (row_id row = 0; row < labels->count; row++) {
        bool has_peer = labels->kind[row] == WORK_LINK || labels->kind[row] == WORK_ABSENT_PEER;
        graph->labels[graph->label_count++] = (struct job_label){
            {labels->kind[row], labels->name[row], labels->place[row], labels->function[row], labels->marks[row],
             labels->rules[row], labels->group_hash[row], labels->member[row], labels->ms[row]},
            member,
            has_peer ? job_peer_key(graph->job, rank, labels->group_hash[row], labels->member[row]) : NO_RANK};
    }
}

static void copy_nodes(struct job_graph *graph, uint32_t member, const struct profile *profile, row_id count)
{
    const struct graph_edge_table *edges = profile->graph_edge;
    const struct graph_piece_table *pieces = profile->graph_piece;
    const struct joined_rank *rank = &graph->ranks[member];
    row_id first = (row_id)graph->node_count;
    for (row_id node = 0, edge = 0, piece = 0; node < count; node++) {
        add_node(graph, (double)(profile->graph_node->time[node] - rank->zero), member);
        for (; edge < profile->graph_node->edges_end[node]; edge++) {
            double length = (double)edges->latency[edge];
            add_job_piece(graph, rank->first_label + LATENCY_LABEL, length);
            for (; piece < edges->pieces_end[edge]; piece++) {
                add_job_piece(graph, rank->first_label + pieces->label[piece], (double)pieces->time[piece]);
                length += (double)pieces->time[piece];
            }
            add_job_edge(graph, first + edges->from[edge], first + node, length, NO_ROW);
        }
    }
}

static uint64_t key_of_meeting(const struct joiner *joiner, const struct job_rank *rank, row_id row)
{
    const struct graph_meeting_table *meetings = joiner->profile.graph_meeting;
    if (meetings->is_on_host[row])
        return KEY_ON_HOST | meetings->collective[row];
    uint32_t match = rank->matches ? rank->matches[meetings->collective[row]] : NO_INDEX;
    return match == NO_INDEX ? KEY_ALONE | joiner->attendances.count : match;
}

/* `nodes` of the rank's were copied, and `first` is the number of the first in the job. */
static void copy_meetings(struct joiner *joiner, uint32_t member, row_id first, row_id nodes)
{
    struct job_graph *graph = joiner->graph;
    const struct job_rank *rank = &graph->job->ranks[member];
    const struct graph_meeting_table *meetings = joiner->profile.graph_meeting;
    const struct graph_leg_table *legs = joiner->profile.graph_leg;
    struct attendances *list = &joiner->attendances;
    row_id first_label = graph->ranks[member].first_label;
    list->items =
        memory_grow(graph->memory, list->items, &list->capacity, list->count + meetings->count, sizeof *list->items);
    list->legs =
        memory_grow(graph->memory, list->legs, &list->leg_capacity, list->leg_count + legs->count, sizeof *list->legs);
    for (row_id row = 0; row < meetings->count; row++) {
        if (meetings->arrival[row] >= nodes)
            continue;
        row_id first_leg = (row_id)list->leg_count, end = first + meetings->end[row];
        if (meetings->end[row] >= nodes)
            end = add_node(graph,
                           (double)(joiner->profile.graph_node->time[meetings->end[row]] - graph->ranks[member].zero),
                           member);
        for (row_id leg = row_before(meetings->legs_end, row); leg < meetings->legs_end[row]; leg++)
            list->legs[list->leg_count++] =
                (struct graph_leg_row){first_label + legs->label[leg], legs->payload[leg], legs->met[leg]};
        list->items[list->count] = (struct attendance){
            key_of_meeting(joiner, rank, row),  member,    meetings->members[row],  first + meetings->arrival[row], end,
            first_label + meetings->label[row], first_leg, (row_id)list->leg_count, meetings->is_pairwise[row]};
        list->count++;
    }
}

static void copy_rank(struct joiner *joiner, uint32_t member)
{
    struct job_graph *graph = joiner->graph;
    const struct job_rank *rank = &graph->job->ranks[member];
    const struct profile *profile = &joiner->profile;
    const struct graph_step_table *steps = profile->graph_step;
    row_id taken = steps_within_share(profile, SHARED_PIECES / graph->job->rank_count);
    row_id first = (row_id)graph->node_count;
    row_id nodes = taken == steps->count ? profile->graph_node->count : steps->end[taken - 1] + 1;
    graph->ranks[member] =
        (struct joined_rank){(row_id)graph->label_count, profile->work_label->count, zero_of(joiner, rank)};
    copy_labels(graph, member, profile->work_label);
    copy_nodes(graph, member, profile, nodes);
    copy_meetings(joiner, member, first, nodes);
    joiner->steps = memory_grow(graph->memory, joiner->steps, &joiner->step_capacity, joiner->step_count + taken,
                                sizeof *joiner->steps);
    for (row_id row = 0; row < taken; row++)
        joiner->steps[joiner->step_count++] = (struct rank_step){
            {steps->number[row], first + steps->begin[row], first + steps->end[row], steps->is_counted[row],
             steps->is_whole[row], steps->follows[row], steps->has_pause[row]},
            member};
    graph->facts.ranks++;
    graph->facts.waits += *profile->graph->waits;
    graph->facts.unpaired_waits += *profile->graph->unpaired_waits;
    graph->facts.lacks_launches |= *profile->graph->lacks_launches;
}

/* The same step on all ranks. */
struct common_step {
    struct job_step step;
    size_t counted; /* on how many */
    bool is_whole, follows, has_pause;
};

static struct common_step join_step(struct joiner *joiner, const struct sort_item *items, size_t count)
{
    struct job_graph *graph = joiner->graph;
    struct common_step common = {{joiner->steps[items->row].row.number, add_node(graph, -INFINITY, 0), NO_ROW},
                                 .is_whole = true,
                                 .follows = true};
    common.step.end = add_node(graph, -INFINITY, 0);
    for (size_t i = 0; i < count; i++) {
        const struct graph_step_row *row = &joiner->steps[items[i].row].row;
        add_last_of(graph, row->begin, common.step.begin);
        add_last_of(graph, row->end, common.step.end);
        common.counted += row->is_counted;
        common.is_whole &= row->is_whole;
        common.follows &= row->follows;
        common.has_pause |= row->has_pause;
    }
    return common;
}

/* A number that a rank has twice, as when the numbers start anew, is of no common step. */
static bool is_on_every_rank(const struct joiner *joiner, const struct sort_item *items, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (joiner->steps[items[i].row].member == joiner->steps[items[i - 1].row].member)
            return false;
    return count == joiner->graph->facts.ranks;
}

static void join_steps_of_ranks(struct joiner *joiner, enum replayed_steps choice)
{
    struct job_graph *graph = joiner->graph;
    struct sort_item *items = ALLOCATE(graph->memory, struct sort_item, joiner->step_count);
    for (row_id i = 0; i < joiner->step_count; i++)
        items[i] = (struct sort_item){graph->facts.ranks > 1 ? signed_key(joiner->steps[i].row.number) : i, i};
    sort_items(graph->memory, items, joiner->step_count);
    graph->steps = ALLOCATE(graph->memory, struct job_step, joiner->step_count / MAX(graph->facts.ranks, 1));
    row_id previous_end = NO_ROW;
    for (size_t first = 0, end; first < joiner->step_count; first = end) {
        end = end_of_key(items, joiner->step_count, first);
        if (!is_on_every_rank(joiner, items + first, end - first)) {
            previous_end = NO_ROW;
            continue;
        }
        struct common_step common = join_step(joiner, items + first, end - first);
        if (previous_end != NO_ROW && common.follows && (choice == WHOLE_STEPS || !common.has_pause))
            common.step.begin = previous_end;
        previous_end = common.step.end;
        if (common.is_whole && (choice == WHOLE_STEPS || 2 * common.counted >= graph->facts.ranks) &&
            graph->nodes[common.step.end].time > graph->nodes[common.step.begin].time)
            graph->steps[graph->step_count++] = common.step;
    }
    memory_free(graph->memory, items);
}

struct job_graph *join_graphs(const struct job *job, enum replayed_steps choice)
{
    struct job_graph *graph = ALLOCATE(job->memory, struct job_graph, 1);
    *graph = (struct job_graph){job, job->memory, .ranks = ALLOCATE(job->memory, struct joined_rank, job->rank_count)};
    struct joiner joiner = {.graph = graph};
    for (uint32_t member = 0; member < job->rank_count; member++) {
        /* A rank that is judged on its own, while it is analysed, has no digest yet. */
        const struct job_rank *rank = &job->ranks[member];
        joiner.profile = rank->packed ? rank_load(rank, job->strings, GRAPH_TABLES) : rank->profile;
        if (joiner.profile.graph_step->count)
            copy_rank(&joiner, member);
        if (rank->packed)
            rank_unload(&joiner.profile);
    }
    join_steps_of_ranks(&joiner, choice);
    if (graph->step_count) {
        sort_attendances(graph, &joiner.attendances);
        join_collectives_of_ranks(graph, &joiner.attendances);
        order_edges(graph);
    }
    memory_free(job->memory, joiner.steps);
    memory_free(job->memory, joiner.attendances.items);
    memory_free(job->memory, joiner.attendances.legs);
    memory_free(job->memory, joiner.attendances.order);
    if (graph->step_count)
        return graph;
    job_graph_free(graph);
    return NULL;
}
