/*
 * Where and when each event of one rank's views is drawn. On every track, slices either nest or follow each other, and
 * on a device they only follow. An arrow joins two slices.
 *
 * Viewers nest slices of equal start in the order of the file. Where a shorter one comes first there, it begins one ns
 * later; no other time is changed.
 */
#ifndef EXPORT_TRACE_TIMELINE_LAYOUT_H
#define EXPORT_TRACE_TIMELINE_LAYOUT_H

#include "analyse/model/job.h"
#include "export/trace/timeline_tracks.h"

/* One event of one view. Row r of the view's table is the mark first + r. */
struct series {
    const struct trace_view *view;
    const struct event *event;
    row_id first, count;
};

struct arrow {
    row_id from, to; /* the marks of slices */
    uint32_t series; /* of its end */
};

/* The owner calls layout_free. */
struct layout {
    struct tracks tracks;
    struct series *series; /* in the order of the file */
    size_t series_count;
    /* For each mark. Its track is NO_ROW unless it is a slice or a counter's value that is drawn. */
    int64_t *time, *duration;
    row_id *track;
    size_t mark_count, slice_count;
    int64_t earliest; /* INT64_MAX without a mark */
    struct arrow *arrows;
    size_t arrow_count, backward_arrows; /* the second are left out: their work ended before its launch began */
};

/* Times are put on the job's clock. Reads the table device_shift too. */
struct layout layout_views(const struct profile *profile, const struct trace_view *views, const struct job_host *clock);
void layout_free(struct layout *layout);

#endif
