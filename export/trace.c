/* The writer of the vendor's form of trace: a bare JSON array on one line, with times as strings. */
#include "export/emitter.h"
#include "export/output.h"
#include "export/trace_lanes.h"

#include <stdio.h>

struct event_text {
    struct emitter emitter;
    const struct trace_view *view;
};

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
    const struct trace_view *view = (const struct trace_view *)output->views + step;
    if (!selection_declare(&view->rows, traits, reads))
        return;
    lane_declare(view, reads);
    for (const struct event *event = view->events; event->phase; event++) {
        const char *values[] = {event->name.value, event->time, event->duration,
                                event->id.value,   event->pid,  event->thread};
        for (size_t i = 0; i < COUNT_OF(values); i++)
            value_declare(view->rows.table, values[i], reads);
        cells_declare(view->rows.table, event->arguments, traits, reads);
    }
}

/* With `may_vanish`, an absent value takes its key along, unless the cell has a stand-in. */
static void add_member(struct event_text *text, const char *separator, const char *key, struct value value,
                       const struct cell *cell, bool may_vanish)
{
    bool is_text = value.type == VALUE_STRING || cell->prefix || value.format == AS_TEXT || value.format == AS_HANDLE ||
                   value.format == AS_TIME;
    const char *quote = is_text ? "\"" : "";
    char before[160], absent[160] = "";
    snprintf(before, sizeof before, "%s\"%s\": %s%s", separator, key, quote, cell->prefix ? cell->prefix : "");
    if (cell->absent || !may_vanish)
        snprintf(absent, sizeof absent, "%s\"%s\": %s%s%s", separator, key, quote,
                 cell->absent ? cell->absent
                 : is_text    ? ""
                              : "0",
                 quote);
    emitter_value(&text->emitter, before, value, quote, absent);
}

static void add_cell(struct event_text *text, const char *key, const struct cell *cell)
{
    add_member(text, ", ", key, cell_bind(text->emitter.profile, text->view->rows.table, cell), cell, false);
}

static void add_place(struct event_text *text, const char *key, const char *own, struct value of_lane)
{
    struct value value = own ? value_bind(text->emitter.profile, text->view->rows.table, own) : of_lane;
    add_member(text, ", ", key, value, &(struct cell){0}, false);
}

static void add_arguments(struct event_text *text, const struct cell *cells)
{
    const struct profile *profile = text->emitter.profile;
    emitter_literal(&text->emitter, ", \"args\": {");
    bool is_first = true;
    for (; cells && cells->name; cells++) {
        if (!condition_holds(cells->only, profile->facts->traits))
            continue;
        struct value value = cell_bind(profile, text->view->rows.table, cells);
        add_member(text, is_first ? "" : ", ", cells->name, value, cells, !is_first);
        is_first = false;
    }
    emitter_literal(&text->emitter, "}");
}

static void describe_event(struct event_text *text, const struct event *event)
{
    struct emitter *emitter = &text->emitter;
    bool is_arrow = event->phase == 's' || event->phase == 'f';
    emitter_literal(emitter, ", {\"ph\": \"");
    emitter_literal(emitter, (const char[]){event->phase, '"', '\0'});
    emitter_literal(emitter, is_arrow ? ", \"bp\": \"e\"" : "");
    add_cell(text, "name", &event->name);
    if (is_arrow)
        add_cell(text, "id", &event->id);
    add_place(text, "pid", event->pid, lane_pid(emitter->profile, text->view));
    add_place(text, "tid", event->thread, lane_thread(emitter->profile, text->view));
    add_cell(text, "ts", &(struct cell){.value = event->time, .format = AS_TIME});
    if (event->duration)
        add_cell(text, "dur", &(struct cell){.value = event->duration, .format = AS_US});
    if (event->category) {
        emitter_literal(emitter, ", \"cat\": \"");
        emitter_literal(emitter, event->category);
        emitter_literal(emitter, "\"");
    }
    if (!is_arrow)
        add_arguments(text, event->arguments);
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

const struct writer TRACE_WRITER = {count_steps, declare_view, write_view, release_lanes};
