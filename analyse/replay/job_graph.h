/* The graph of a whole job. Times are ns from its first node, on one clock. */
#ifndef REPLAY_JOB_GRAPH_H
#define REPLAY_JOB_GRAPH_H

#include "analyse/replay/replay.h"

struct node {
    double time;     /* as measured. A node without edges stays there */
    uint32_t member; /* the index of its rank */
};

/* `to` comes no sooner than `length` behind `from`. The pieces are what a change can take from that length. */
struct edge {
    row_id from, to;
    row_id first_piece, end_piece;
    row_id gate; /* a label without whose work there is no such edge, or NO_ROW */
    double length;
};

struct piece {
    row_id label;
    float time;
};

/* From when the last rank left the step before, or else began this one, until the last rank has left it. */
struct job_step {
    int64_t number;
    row_id begin, end;
};

struct joined_rank {
    row_id first_label, label_count;
    int64_t zero; /* the time 0 of the graph, on this rank's clock */
};

struct job_graph {
    const struct job *job;
    struct memory *memory;
    struct joined_rank *ranks; /* as in the job */
    struct job_label *labels;
    struct node *nodes;
    struct edge *edges; /* in the end by `to`, and each behind those that lead to its `from` */
    struct piece *pieces;
    struct job_step *steps;
    size_t label_count, node_count, edge_count, piece_count, step_count;
    size_t label_capacity, node_capacity, edge_capacity, piece_capacity;
    struct critical_path facts; /* what is known without a replay */

    /* Of the latest replay. */
    double *factors; /* by label */
    double *times;   /* by node */
    row_id *causes;  /* by node: the edge that came last, or NO_ROW */
};

row_id add_node(struct job_graph *graph, double time, uint32_t member);
/* The pieces that were added since the edge before are its own. */
void add_job_edge(struct job_graph *graph, row_id from, row_id to, double length, row_id gate);
/* Does nothing unless the time is above 0. */
void add_job_piece(struct job_graph *graph, row_id label, double time);
/* Makes `to` come no sooner than `from`, also in its measured time. */
void add_last_of(struct job_graph *graph, row_id from, row_id to);
/* Ends the building. An edge that would close a circle is dropped. */
void order_edges(struct job_graph *graph);

#endif
