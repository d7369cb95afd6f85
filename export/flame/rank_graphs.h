/* The flame graphs of one rank, for its SVG files and for the report. */
#ifndef EXPORT_FLAME_RANK_GRAPHS_H
#define EXPORT_FLAME_RANK_GRAPHS_H

#include "analyse/model/profile.h"
#include "export/core/sink.h"
#include "export/flame/flamegraph.h"

/* The first two read the table call_path, and the last perf_stack. */
enum rank_graph { GRAPH_HOST, GRAPH_NPU, GRAPH_PERF, GRAPH_COUNT };

/* Its title names the rank, if there is one. It has no stacks if nothing was recorded. Call rank_graph_free. */
struct flamegraph rank_graph_of(const struct profile *profile, enum rank_graph which);
void rank_graph_free(const struct profile *profile, struct flamegraph *graph);

/* As SVG. Writes nothing without stacks. */
bool write_rank_graph(const struct profile *profile, enum rank_graph which, struct sink *sink, struct error *error);

#endif
