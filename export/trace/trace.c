/* The writer of the vendor's form of trace: a bare JSON array on one line, with times as strings. */
#include "export/core/output.h"
#include "export/trace/trace_event.h"
#include "export/trace/trace_lanes.h"

/* The step after the last view closes the array. */
static size_t count_steps(const struct output *output)
{
    const struct trace_view *views = output->views;
    size_t count = 0;
    while (views[count].rows.table)
        count++;
    return count + 1;
}

static void declare_view(const struct output *output, size_t step, unsigned traits, struct table_set *reads)
{
    trace_view_declare((const struct trace_view *)output->views + step, traits, reads);
}

static void add_place(struct event_text *text, const char *key, const char *own, struct value of_lane)
{
    struct value value = own ? value_bind(text->emitter.profile, text->view->rows.table, own) : of_lane;
    event_add_value(text, key, value);
}

static void describe_event(struct event_text *text, const struct event *event)
{
    struct emitter *emitter = &text->emitter;
    bool is_arrow = is_arrow_end(event);
    emitter_literal(emitter, ", {\"ph\": \"");
    emitter_literal(emitter, (const char[]){event->phase, '"', '\0'});
    emitter_literal(emitter, is_arrow ? ", \"bp\": \"e\"" : "");
    event_add_cell(text, "name", &event->name);
    if (is_arrow)
        event_add_cell(text, "id", &event->id);
    add_place(text, "pid", event->pid, lane_pid(emitter->profile, text->view));
    add_place(text, "tid", event->thread, lane_thread(emitter->profile, text->view));
    event_add_cell(text, "ts", &(struct cell){.value = event->time, .format = AS_TIME});
    if (event->duration)
        event_add_cell(text, "dur", &(struct cell){.value = event->duration, .format = AS_US});
    event_add_category(text, event);
    if (!is_arrow || event->arguments)
        event_add_arguments(text, event->arguments);
    emitter_literal(emitter, "}");
}

/* Every event follows the announcement of its lane, so the array is opened here. */
static bool write_lanes(struct export *export, const struct trace_view *view, const struct rows *rows,
                        struct error *error)
{
    struct buffer events = {.memory = export->profile->memory};
    trace_lanes_announce(export->state, view, rows, &events);
    size_t skipped = events.length && !export->sink.created;
    if (skipped)
        events.bytes[1] = '[';
    bool written = !events.length || sink_write(&export->sink, events.bytes + skipped, events.length - skipped, error);
    buffer_free(&events);
    return written;
}

static bool write_view(struct export *export, size_t step, struct error *error)
{
    const struct profile *profile = export->profile;
    const struct trace_view *view = (const struct trace_view *)export->output->views + step;
    if (!view->rows.table)
        return !export->sink.created || sink_write(&export->sink, "]", 1, error);
    struct rows rows = rows_bind(profile, &view->rows);
    if (!rows.total)
        return true;
    if (!export->state) {
        struct trace_lanes *lanes = ALLOCATE(profile->memory, struct trace_lanes, 1);
        *lanes = trace_lanes_empty(profile->memory);
        export->state = lanes;
    }
    if (!write_lanes(export, view, &rows, error))
        return false;
    struct event_text text = {emitter_for(profile, SPELL_JSON), view};
    for (const struct event *event = view->events; event->phase; event++)
        describe_event(&text, event);
    bool written = !view->events[0].phase || emitter_write(&text.emitter, &rows, &export->sink, error);
    emitter_free(&text.emitter);
    return written;
}

static void release_lanes(struct export *export)
{
    if (export->state)
        trace_lanes_free(export->state);
    memory_free(export->profile->memory, export->state);
}

const struct writer TRACE_WRITER = {count_steps, declare_view, write_view, .release = release_lanes};
