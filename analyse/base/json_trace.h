/*
 * Scans a trace in Chrome's JSON format, whoever wrote it, one event at a time. Nothing is parsed, copied or allocated:
 * an event is a set of spans into the stream's window, so memory does not depend on the size of the file.
 *
 *     struct text_stream text = text_stream_open(memory, file);
 *     bool is_trace = json_trace_enter(&text);
 *     for (struct json_event event; is_trace && json_trace_next(&text, &event);) {
 *         if (event.is_unclear || event.phase != 'X' || !span_is(event.members[EVENT_CATEGORY], "\"cpu_op\""))
 *             continue;
 *         int64_t start = json_event_time(&event, EVENT_START, NO_INTEGER);
 *         struct text_span name = json_text(&scratch, event.members[EVENT_NAME]);
 *         int64_t stream = json_fixed_point(json_event_argument(&event, "Stream Id"), 0, -1);
 *     }
 *     bool is_whole = is_trace && json_trace_leave(&text);
 *     text_stream_close(&text);
 *
 * Values come as they are spelled, strings with their quotes, and are empty where they are missing; json_stream.h
 * reads them. They hold until the next call on the stream. Layout and the order of members do not matter. Of a file
 * that was cut short, every whole event is given. Damage costs the event that it hits, and the scan goes on.
 */
#ifndef BASE_JSON_TRACE_H
#define BASE_JSON_TRACE_H

#include "analyse/base/json_stream.h"

enum event_member {
    EVENT_PHASE,     /* ph */
    EVENT_CATEGORY,  /* cat */
    EVENT_NAME,      /* name */
    EVENT_PID,       /* pid */
    EVENT_THREAD,    /* tid */
    EVENT_START,     /* ts */
    EVENT_DURATION,  /* dur */
    EVENT_ID,        /* id, which joins the ends of an arrow */
    EVENT_ARGUMENTS, /* args */
    EVENT_MEMBER_COUNT
};

enum { MOST_LISTED_ARGUMENTS = 64 };

struct json_argument {
    struct text_span key; /* without its quotes */
    struct text_span value;
};

struct json_event {
    struct text_span members[EVENT_MEMBER_COUNT];
    char phase;      /* the letter of ph, or 0 */
    bool is_unclear; /* it can be read in more than one way, or in none */
    /* The list lacks some if there are too many, or if they are not JSON. The functions below find those too. */
    bool lists_all_arguments;
    size_t argument_count;
    struct json_argument arguments[MOST_LISTED_ARGUMENTS];
};

/* Steps into the events: a bare array, or the member traceEvents of an object. False if there are none. */
bool json_trace_enter(struct text_stream *text);
/* False at the closing bracket, and where the text ends. What is not an object comes as an event without members. */
bool json_trace_next(struct text_stream *text, struct json_event *event);
/* After the last event. False if the file was cut short, or could not be read. */
bool json_trace_leave(struct text_stream *text);

/* EVENT_START or EVENT_DURATION in exact ns, from a number of µs or a string that holds one. */
static inline int64_t json_event_time(const struct json_event *event, enum event_member member, int64_t otherwise)
{
    return json_fixed_point(event->members[member], 3, otherwise);
}

/* Finds the values of several keys, given without quotes. False if one of them is there twice. */
bool json_event_arguments(const struct json_event *event, const struct text_span *keys, size_t count,
                          struct text_span *values);

static inline struct text_span json_event_argument(const struct json_event *event, const char *key)
{
    struct text_span wanted = span_of(key), value;
    json_event_arguments(event, &wanted, 1, &value);
    return value;
}

/* For a static list of keys. */
#define JSON_KEY(literal)                          \
    {                                              \
        (literal), &(literal)[sizeof(literal) - 1] \
    }

#endif
