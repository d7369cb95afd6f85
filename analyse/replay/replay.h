/* Joins the reduced graphs of a job's ranks, and runs its steps again, as they were or with changes. */
#ifndef REPLAY_REPLAY_H
#define REPLAY_REPLAY_H

#include "analyse/model/path.h"

/* A row of some rank's work_label. */
struct job_label {
    struct work_label_row work;
    uint32_t member; /* the rank's index in the job */
    int64_t peer;    /* of a link or a wait, as job_peer_key gives it */
};

struct label_range {
    const struct job_label *items;
    row_id first, count; /* `first` is the number of items[0] in the job's graph */
};

enum replayed_steps {
    COUNTED_STEPS, /* those of the means and the findings */
    WHOLE_STEPS,   /* also a slow start, those of other classes, and a server's pauses between them */
};

struct job_graph;

/* NULL if the ranks' graphs have no step in common. It lives in the job's budget, until job_graph_free. */
struct job_graph *join_graphs(const struct job *job, enum replayed_steps choice);
void job_graph_free(struct job_graph *graph);

struct label_range labels_of_rank(const struct job_graph *graph, const struct job_rank *rank);
bool matches_any_work(const struct job_graph *graph, const struct change *change);

/* The mean ms of a step with these changes. */
double replay(struct job_graph *graph, const struct change *changes, size_t count);
/*
 * The same with the path. Without changes its entries sum to measured_ms, and with them to replayed_ms; only then has
 * it no segments. The caller may free it early.
 */
struct critical_path find_critical_path(struct job_graph *graph, const struct change *changes, size_t count);
void critical_path_free(struct critical_path *path);

#endif
