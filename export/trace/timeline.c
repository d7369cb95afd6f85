#include "export/trace/timeline.h"

#include "export/trace/timeline_layout.h"
#include "export/trace/trace_event.h"
#include "schemas/version.h"
#include "schemas/views.h"

#include <stdlib.h>

#define TIMELINE_FORMAT 1
#define ARROWS_A_CHUNK 2048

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

static bool write_names(struct timeline *timeline, struct layout *layout, struct error *error)
{
    struct buffer text = {.memory = layout->tracks.profile->memory};
    const char *opening = timeline->numbers_used ? "," : "{\"traceEvents\": [";
    uint32_t next_number = timeline->numbers_used + 1;
    tracks_number(&layout->tracks, timeline->label, &next_number, &text);
    timeline->numbers_used = next_number - 1;
    bool written = sink_write(timeline->sink, opening, strlen(opening), error) &&
                   sink_write(timeline->sink, text.bytes + 1, text.length - 1, error);
    buffer_free(&text);
    return written;
}

/* A column of the layout as a value of the series' rows; with `tracks`, a column of their tracks. */
static struct value column_value(const struct profile *profile, const void *column, enum column_type type,
                                 enum format format, const row_id *tracks)
{
    return (struct value){
        .left = {FROM_COLUMN, .hops = {tracks}, .hop_count = tracks != NULL, .column = column, .column_type = type},
        .type = VALUE_INTEGER,
        .format = format,
        .profile = profile};
}

static bool write_series(struct timeline *timeline, const struct layout *layout, const struct series *series,
                         struct error *error)
{
    const struct profile *profile = layout->tracks.profile;
    const struct event *event = series->event;
    const row_id *tracks = layout->track + series->first;
    struct event_text text = {emitter_for(profile, SPELL_JSON), series->view};
    emitter_literal(&text.emitter, event->phase == 'X' ? ",\n{\"ph\": \"X\"" : ",\n{\"ph\": \"C\"");
    event_add_cell(&text, "name", &event->name);
    event_add_value(&text, "pid", column_value(profile, layout->tracks.pids, COLUMN_U32, AS_IS, tracks));
    event_add_value(&text, "tid", column_value(profile, layout->tracks.tids, COLUMN_U32, AS_IS, tracks));
    event_add_value(&text, "ts", column_value(profile, layout->time + series->first, COLUMN_I64, AS_US, NULL));
    if (event->phase == 'X')
        event_add_value(&text, "dur", column_value(profile, layout->duration + series->first, COLUMN_I64, AS_US, NULL));
    event_add_category(&text, event);
    event_add_arguments(&text, event->arguments);
    emitter_literal(&text.emitter, "}");
    struct rows drawn = {.profile = profile,
                         .total = series->count,
                         .tests = {column_value(profile, tracks, COLUMN_REF, AS_IS, NULL)},
                         .test_count = 1};
    bool written = emitter_write(&text.emitter, &drawn, timeline->sink, error);
    emitter_free(&text.emitter);
    return written;
}

struct arrow_text {
    const struct layout *layout;
    uint64_t first_id;
};

static void add_arrow_end(struct buffer *out, const struct layout *layout, const struct buffer *head, uint64_t id,
                          row_id track, int64_t time)
{
    buffer_add(out, head->bytes, head->length);
    buffer_add_unsigned(out, id);
    buffer_add_text(out, ", \"pid\": ");
    buffer_add_unsigned(out, layout->tracks.pids[track]);
    buffer_add_text(out, ", \"tid\": ");
    buffer_add_unsigned(out, layout->tracks.tids[track]);
    buffer_add_text(out, ", \"ts\": ");
    buffer_commit(out, put_short_thousandths(buffer_room(out, NUMBER_ROOM), time));
    buffer_add_text(out, "}");
}

/* The vendor puts the id into some names; here all arrows of a kind have one name. */
static void describe_arrow_end(struct buffer *head, const char *phase, const struct event *event)
{
    const char *name = event->name.value[0] == '=' ? event->name.value + 1 : event->category;
    const char *parts[] = {",\n{\"ph\": ",    phase,           ", \"name\": \"", name,
                           "\", \"cat\": \"", event->category, "\", \"id\": "};
    head->length = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        buffer_add_text(head, parts[i]);
}

static void format_arrows(void *context, size_t chunk, struct buffer *out)
{
    const struct arrow_text *text = context;
    const struct layout *layout = text->layout;
    struct buffer start = {.memory = out->memory}, end = start;
    for (size_t i = chunk * ARROWS_A_CHUNK; i < MIN((chunk + 1) * ARROWS_A_CHUNK, layout->arrow_count); i++) {
        struct arrow arrow = layout->arrows[i];
        if (!start.length || arrow.series != layout->arrows[i - 1].series) {
            describe_arrow_end(&start, "\"s\"", layout->series[arrow.series].event);
            describe_arrow_end(&end, "\"f\", \"bp\": \"e\"", layout->series[arrow.series].event);
        }
        int64_t launched = layout->time[arrow.from];
        add_arrow_end(out, layout, &start, text->first_id + i, layout->track[arrow.from], launched);
        add_arrow_end(out, layout, &end, text->first_id + i, layout->track[arrow.to],
                      MAX(layout->time[arrow.to], launched));
    }
    buffer_free(&start);
    buffer_free(&end);
}

/* Arrows come last: of events with one time, a viewer must have read the slice before the arrow that binds to it. */
static bool write_layout(struct timeline *timeline, struct layout *layout, struct error *error)
{
    const struct profile *profile = layout->tracks.profile;
    if (!timeline->numbers_used)
        timeline->origin = MIN(timeline->origin, layout->earliest - timeline->lead);
    count_from_origin(timeline, layout);
    bool written = write_names(timeline, layout, error);
    for (size_t i = 0; written && i < layout->series_count; i++)
        written = is_arrow_end(layout->series[i].event) || write_series(timeline, layout, &layout->series[i], error);
    struct arrow_text text = {layout, timeline->arrows + 1};
    timeline->slices += layout->slice_count;
    timeline->arrows += layout->arrow_count;
    timeline->backward_arrows += layout->backward_arrows;
    return written &&
           sink_write_chunks(timeline->sink, profile->worker, profile->memory,
                             (layout->arrow_count + ARROWS_A_CHUNK - 1) / ARROWS_A_CHUNK, format_arrows, &text, error);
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

static const struct writer TIMELINE_WRITER = {one_step, declare_views, write_rank, NULL};
const struct output TIMELINE_OUTPUT = {.key = "timeline", .writer = &TIMELINE_WRITER, .views = TRACE_VIEWS};

/* The origin is text, because a double cannot hold it. */
bool timeline_finish(struct timeline *timeline, struct memory *memory, json_t *ranks, struct error *error)
{
    json_t *about =
        json_pack("{s{si ss ss sO}}", "npuprof", "format", TIMELINE_FORMAT, "version", NPUPROF_VERSION, "origin_ns",
                  memory_printf(memory, "%lld", (long long)timeline->origin), "captures", ranks);
    char *metadata = json_dumps(about, JSON_REAL_PRECISION(15));
    json_decref(about);
    if (!metadata)
        memory_exhausted(memory, "out of memory");
    const char *text = memory_printf(memory, "\n],\n\"metadata\": %s,\n\"displayTimeUnit\": \"ns\"}\n", metadata);
    free(metadata);
    return sink_write(timeline->sink, text, strlen(text), error);
}
