/* What both forms of trace share: the tables that a view reads, and the members of its events. */
#ifndef EXPORT_TRACE_TRACE_EVENT_H
#define EXPORT_TRACE_TRACE_EVENT_H

#include "export/core/emitter.h"

struct event_text {
    struct emitter emitter;
    const struct trace_view *view;
};

void trace_view_declare(const struct trace_view *view, unsigned traits, struct table_set *reads);

/* Each describes one member of an open JSON object, behind a comma. */
void event_add_cell(struct event_text *text, const char *key, const struct cell *cell);
void event_add_value(struct event_text *text, const char *key, struct value value);
void event_add_category(struct event_text *text, const struct event *event);
void event_add_arguments(struct event_text *text, const struct cell *cells);

static inline bool is_arrow_end(const struct event *event)
{
    return event->phase == 's' || event->phase == 't' || event->phase == 'f';
}

#endif
