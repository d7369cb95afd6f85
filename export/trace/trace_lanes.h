/* The metadata events that name the processes and threads of a trace. */
#ifndef EXPORT_TRACE_TRACE_LANES_H
#define EXPORT_TRACE_TRACE_LANES_H

#include "export/core/rows.h"

/* What has been announced so far. Start with trace_lanes_empty; the owner calls trace_lanes_free. */
struct trace_lanes {
    struct key_map processes, threads;
};

struct trace_lanes trace_lanes_empty(struct memory *memory);
void trace_lanes_free(struct trace_lanes *lanes);

void lane_declare(const struct trace_view *view, struct table_set *reads);
struct value lane_pid(const struct profile *profile, const struct trace_view *view);
struct value lane_thread(const struct profile *profile, const struct trace_view *view);
/* For a lane that has a process; and the next two for one that names its threads. */
const char *lane_process_name(const struct profile *profile, const struct trace_view *view);
string_id lane_thread_name(const struct profile *profile, const struct trace_view *view, row_id row);
int64_t lane_thread_order(const struct profile *profile, const struct trace_view *view, row_id row);
int64_t value_at(const struct value *value, row_id row);

/* Appends the events for the lanes of these rows that are new, each behind ", ". */
void trace_lanes_announce(struct trace_lanes *lanes, const struct trace_view *view, const struct rows *rows,
                          struct buffer *out);

#endif
