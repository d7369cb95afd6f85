#include "export/trace/timeline.h"

#include "export/trace/timeline_format.h"
#include "export/trace/trace_event.h"
#include "schemas/version.h"
#include "schemas/views.h"

#include <stdlib.h>

#define TIMELINE_FORMAT 1

static size_t one_step(const struct output *output)
{
    (void)output;
    return 1;
}

static void declare_views(const struct output *output, size_t step, unsigned traits, struct table_set *reads)
{
    (void)step;
    table_set_add(reads, "device_shift");
    for (const struct trace_view *view = output->views; view->rows.table; view++)
        trace_view_declare(view, traits, reads);
}

/* Perfetto drops what has a negative time. */
static void count_from_origin(struct timeline *timeline, struct layout *layout)
{
    for (size_t mark = 0; mark < layout->mark_count; mark++) {
        int64_t time = layout->time[mark] - timeline->origin;
        if (time < 0 && layout->track[mark] != NO_ROW) {
            layout->duration[mark] = MAX(layout->duration[mark] + time, 0);
            timeline->early_events++;
        }
        layout->time[mark] = MAX(time, 0);
    }
}

static bool write_layout(struct timeline *timeline, struct layout *layout, struct error *error)
{
    if (!timeline->numbers_used)
        timeline->origin = MIN(timeline->origin, layout->earliest - timeline->lead);
    count_from_origin(timeline, layout);
    struct buffer names = {.memory = layout->tracks.profile->memory};
    uint32_t next_number = timeline->numbers_used + 1;
    tracks_number(&layout->tracks, timeline->label, &next_number, timeline->format->announce, &names);
    bool written = timeline->format->write_layout(timeline, layout, &names, error);
    buffer_free(&names);
    timeline->numbers_used = next_number - 1;
    timeline->slices += layout->slice_count;
    timeline->arrows += layout->arrow_count;
    timeline->backward_arrows += layout->backward_arrows;
    return written;
}

static bool write_rank(struct export *export, size_t step, struct error *error)
{
    (void)step;
    struct timeline *timeline = export->state;
    struct layout layout = layout_views(export->profile, export->output->views, &timeline->clock);
    bool written = !layout.tracks.count || write_layout(timeline, &layout, error);
    layout_free(&layout);
    timeline->shift = 0;
    for (row_id row = 0; row < export->profile->device_shift->count; row++)
        timeline->shift = MAX(timeline->shift, export->profile->device_shift->shift[row]);
    timeline->largest_shift = MAX(timeline->largest_shift, timeline->shift);
    return written;
}

static const struct writer TIMELINE_WRITER = {one_step, declare_views, write_rank, .release = NULL};
const struct output TIMELINE_OUTPUT = {.key = "timeline", .writer = &TIMELINE_WRITER, .views = TRACE_VIEWS};

bool timeline_add_path(struct timeline *timeline, const struct job *job, struct critical_path *path,
                       const struct job_host *clocks, struct error *error)
{
    struct path_segment_table *segments = path->segments;
    int64_t reached = INT64_MIN;
    for (row_id row = 0; row < segments->count; row++) {
        const struct job_host *clock = &clocks[segments->member[row]];
        /* Where the path goes on on another host, what is left of the clocks' errors must not make an overlap. */
        segments->start[row] = MAX(corrected_time(clock, segments->start[row]), reached);
        segments->end[row] = reached = MAX(corrected_time(clock, segments->end[row]), segments->start[row]);
        if (path->ranks > 1)
            segments->name[row] = strings_printf(job->strings, "rank %lld: %s", (long long)segments->rank[row],
                                                 strings_text(job->strings, segments->name[row]));
    }
    struct profile profile = {job->memory, job->strings, job->ranks->profile.facts, .path_segment = segments};
    struct layout layout = layout_views(&profile, PATH_TRACE_VIEWS, &(struct job_host){0});
    bool written = !layout.tracks.count || write_layout(timeline, &layout, error);
    layout_free(&layout);
    return written;
}

/* The origin is text, because a double cannot hold it. */
bool timeline_finish(struct timeline *timeline, struct memory *memory, json_t *ranks, struct error *error)
{
    json_t *about = json_pack("{si ss ss sO}", "format", TIMELINE_FORMAT, "version", NPUPROF_VERSION, "origin_ns",
                              memory_printf(memory, "%lld", (long long)timeline->origin), "captures", ranks);
    char *metadata = json_dumps(about, JSON_REAL_PRECISION(15));
    json_decref(about);
    if (!metadata)
        memory_exhausted(memory, "out of memory");
    struct buffer closing = {.memory = memory};
    timeline->format->add_closing(&closing, metadata);
    free(metadata);
    return sink_drain(timeline->sink, &closing, error);
}
