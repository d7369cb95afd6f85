#include "analyse/replay/job_graph.h"

#include "analyse/model/causal_order.h"
#include "analyse/model/sort.h"

static void check_count(const struct job_graph *graph, size_t count)
{
    if (count >= NO_ROW)
        memory_exhausted(graph->memory, "a job is too large to replay; choose some of its ranks with --ranks");
}

row_id add_node(struct job_graph *graph, double time, uint32_t member)
{
    check_count(graph, graph->node_count + 1);
    graph->nodes =
        memory_grow(graph->memory, graph->nodes, &graph->node_capacity, graph->node_count + 1, sizeof *graph->nodes);
    graph->nodes[graph->node_count] = (struct node){time, member};
    return (row_id)graph->node_count++;
}

void add_job_edge(struct job_graph *graph, row_id from, row_id to, double length, row_id gate)
{
    check_count(graph, MAX(graph->edge_count + 1, graph->piece_count));
    graph->edges =
        memory_grow(graph->memory, graph->edges, &graph->edge_capacity, graph->edge_count + 1, sizeof *graph->edges);
    row_id first = graph->edge_count ? graph->edges[graph->edge_count - 1].end_piece : 0;
    graph->edges[graph->edge_count++] = (struct edge){from, to, first, (row_id)graph->piece_count, gate, length};
}

void add_job_piece(struct job_graph *graph, row_id label, double time)
{
    if (time <= 0)
        return;
    if (graph->piece_count == graph->piece_capacity)
        graph->pieces = memory_grow(graph->memory, graph->pieces, &graph->piece_capacity, graph->piece_count + 1,
                                    sizeof *graph->pieces);
    graph->pieces[graph->piece_count++] = (struct piece){label, (float)time};
}

void add_last_of(struct job_graph *graph, row_id from, row_id to)
{
    if (graph->nodes[from].time > graph->nodes[to].time)
        graph->nodes[to] = graph->nodes[from];
    add_job_edge(graph, from, to, 0, NO_ROW);
}

void order_edges(struct job_graph *graph)
{
    struct memory *memory = graph->memory;
    row_id nodes = (row_id)graph->node_count, *firsts = ALLOCATE(memory, row_id, (size_t)nodes + 1);
    row_id *edges = ALLOCATE(memory, row_id, graph->edge_count), *causes = ALLOCATE(memory, row_id, graph->edge_count);
    for (size_t edge = 0; edge < graph->edge_count; edge++)
        firsts[graph->edges[edge].to]++;
    for (row_id node = 1; node <= nodes; node++)
        firsts[node] += firsts[node - 1];
    for (row_id edge = (row_id)graph->edge_count; edge--;) {
        row_id place = --firsts[graph->edges[edge].to];
        edges[place] = edge;
        causes[place] = graph->edges[edge].from;
    }
    row_id *as_added = rows_in_order(memory, nodes), *order = causal_order(memory, as_added, nodes, firsts, causes);
    struct edge *ordered = ALLOCATE(memory, struct edge, graph->edge_count);
    size_t count = 0;
    for (row_id i = 0; i < nodes; i++)
        for (row_id place = firsts[order[i]]; place < firsts[order[i] + 1]; place++)
            if (causes[place] != NO_ROW)
                ordered[count++] = graph->edges[edges[place]];
    const void *blocks[] = {firsts, edges, causes, as_added, order, graph->edges};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        memory_free(memory, blocks[i]);
    graph->edges = ordered;
    graph->edge_count = graph->edge_capacity = count;
    graph->factors = ALLOCATE(memory, double, graph->label_count);
    graph->times = ALLOCATE(memory, double, nodes);
    graph->causes = ALLOCATE(memory, row_id, nodes);
}

struct label_range labels_of_rank(const struct job_graph *graph, const struct job_rank *rank)
{
    const struct joined_rank *joined = &graph->ranks[rank - graph->job->ranks];
    return (struct label_range){graph->labels + joined->first_label, joined->first_label, joined->label_count};
}

void job_graph_free(struct job_graph *graph)
{
    if (!graph)
        return;
    struct memory *memory = graph->memory;
    const void *blocks[] = {graph->ranks, graph->labels,  graph->nodes, graph->edges,  graph->pieces,
                            graph->steps, graph->factors, graph->times, graph->causes, graph};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        memory_free(memory, blocks[i]);
}
