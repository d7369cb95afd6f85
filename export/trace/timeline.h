/*
 * The trace for Perfetto: the views of the vendor's trace, for any number of ranks in one file. Times are numbers that
 * count from an origin, which the file records; processes, threads and arrows have small numbers that no rank shares.
 */
#ifndef EXPORT_TRACE_TIMELINE_H
#define EXPORT_TRACE_TIMELINE_H

#include "analyse/model/path.h"
#include "export/core/output.h"

extern const struct timeline_format TIMELINE_JSON, TIMELINE_PROTOBUF;

struct timeline {
    const struct timeline_format *format;
    struct sink *sink;
    /* On the job's clock. The first rank with events moves it back, if need be, to `lead` before the first of them. */
    int64_t origin, lead;
    /* Of the rank that is written next. The label stands before the names of its processes, and may be "". */
    const char *label;
    struct job_host clock;

    int64_t shift, largest_shift; /* in ns, of a device: of the rank that was written last, and of all */
    uint32_t numbers_used, counter_tracks;
    uint64_t slices, arrows, backward_arrows;
    uint64_t early_events; /* they began before the origin, and were cut at it */
};

/* Adds one rank to the timeline that is the state of its export. It does not use the export's own sink. */
extern const struct output TIMELINE_OUTPUT;

/* Adds a job's critical path as one track, and leaves its segments on the trace's clock. `clocks` gives each of its
 * ranks the clock that it was written with. */
bool timeline_add_path(struct timeline *timeline, const struct job *job, struct critical_path *path,
                       const struct job_host *clocks, struct error *error);

/* Ends the file, after at least one event. `ranks` is recorded in its metadata. */
bool timeline_finish(struct timeline *timeline, struct memory *memory, json_t *ranks, struct error *error);

#endif
