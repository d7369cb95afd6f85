/* The timeline in Chrome's JSON. */
#include "export/trace/timeline_format.h"
#include "export/trace/trace_event.h"

#define ARROWS_A_CHUNK 2048

static void announce(struct buffer *out, uint32_t pid, uint32_t tid, const struct string *name)
{
    const char *what = pid == tid ? "process" : "thread";
    char *events = memory_printf(
        out->memory,
        ",\n{\"ph\": \"M\", \"name\": \"%s_name\", \"pid\": %u, \"tid\": %u, \"args\": {\"name\": \"%s\"}}"
        ",\n{\"ph\": \"M\", \"name\": \"%s_sort_index\", \"pid\": %u, \"tid\": %u, \"args\": {\"sort_index\": %u}}",
        what, pid, tid, name->text[SPELL_JSON], what, pid, tid, tid);
    buffer_add_text(out, events);
    memory_free(out->memory, events);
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
static bool write_layout(struct timeline *timeline, const struct layout *layout, const struct buffer *names,
                         struct error *error)
{
    const struct profile *profile = layout->tracks.profile;
    const char *opening = timeline->numbers_used ? "," : "{\"traceEvents\": [";
    bool written = sink_write(timeline->sink, opening, strlen(opening), error) &&
                   sink_write(timeline->sink, names->bytes + 1, names->length - 1, error);
    for (size_t i = 0; written && i < layout->series_count; i++)
        written = is_arrow_end(layout->series[i].event) || write_series(timeline, layout, &layout->series[i], error);
    struct arrow_text text = {layout, timeline->arrows + 1};
    return written &&
           sink_write_chunks(timeline->sink, profile->worker, profile->memory,
                             (layout->arrow_count + ARROWS_A_CHUNK - 1) / ARROWS_A_CHUNK, format_arrows, &text, error);
}

static void add_closing(struct buffer *out, const char *about)
{
    buffer_add_text(out, "\n],\n\"metadata\": {\"npuprof\": ");
    buffer_add_text(out, about);
    buffer_add_text(out, "},\n\"displayTimeUnit\": \"ns\"}\n");
}

const struct timeline_format TIMELINE_JSON = {announce, write_layout, add_closing};
