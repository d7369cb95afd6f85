#include "export/trace/trace_event.h"

#include "export/trace/trace_lanes.h"

#include <stdio.h>

void trace_view_declare(const struct trace_view *view, unsigned traits, struct table_set *reads)
{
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

static bool is_quoted(struct value value, const struct cell *cell)
{
    return value.type == VALUE_STRING || cell->prefix || value.format == AS_TEXT || value.format == AS_HANDLE ||
           value.format == AS_TIME;
}

/* With `may_vanish`, an absent value takes its key along, unless the cell has a stand-in. */
static void add_member(struct event_text *text, const char *separator, const char *key, struct value value,
                       const struct cell *cell, bool may_vanish)
{
    bool is_text = is_quoted(value, cell);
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

void event_add_cell(struct event_text *text, const char *key, const struct cell *cell)
{
    add_member(text, ", ", key, cell_bind(text->emitter.profile, text->view->rows.table, cell), cell, false);
}

/* A key that ends in # has the number of the row in its place. */
static void add_numbered_member(struct event_text *text, const char *separator, struct value value,
                                const struct cell *cell)
{
    char key[160];
    snprintf(key, sizeof key, "%s\"%.*s", separator, (int)strlen(cell->name) - 1, cell->name);
    emitter_value(&text->emitter, key, value_bind(text->emitter.profile, text->view->rows.table, "#"), "\": ", "");
    const char *quote = is_quoted(value, cell) ? "\"" : "";
    emitter_value(&text->emitter, quote, value, quote, "null");
}

void event_add_arguments(struct event_text *text, const struct cell *cells)
{
    const struct profile *profile = text->emitter.profile;
    emitter_literal(&text->emitter, ", \"args\": {");
    bool is_first = true;
    for (; cells && cells->name; cells++) {
        if (!condition_holds(cells->only, profile->facts->traits))
            continue;
        struct value value = cell_bind(profile, text->view->rows.table, cells);
        if (ends_with(cells->name, "#"))
            add_numbered_member(text, is_first ? "" : ", ", value, cells);
        else
            add_member(text, is_first ? "" : ", ", cells->name, value, cells, !is_first);
        is_first = false;
    }
    emitter_literal(&text->emitter, "}");
}

void event_add_value(struct event_text *text, const char *key, struct value value)
{
    add_member(text, ", ", key, value, &(struct cell){0}, false);
}

void event_add_category(struct event_text *text, const struct event *event)
{
    if (event->category) {
        emitter_literal(&text->emitter, ", \"cat\": \"");
        emitter_literal(&text->emitter, event->category);
        emitter_literal(&text->emitter, "\"");
    }
}
