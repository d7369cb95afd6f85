/* scan_trace scanner|jansson FILE: reads the name, the times and the arguments of every event, and prints their sums.
 */
#include "analyse/base/json_trace.h"

#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>

struct sums {
    uint64_t events, name_bytes, arguments, times;
};

static bool scan(const char *path, struct sums *sums)
{
    struct buffer scratch = {.memory = memory_create(NULL)};
    struct text_stream text = text_stream_open(scratch.memory, open(path, O_RDONLY));
    bool is_trace = json_trace_enter(&text);
    for (struct json_event event; is_trace && json_trace_next(&text, &event); sums->events++) {
        sums->name_bytes += span_length(json_text(&scratch, event.members[EVENT_NAME]));
        sums->arguments += event.argument_count;
        sums->times += (uint64_t)json_event_time(&event, EVENT_START, 0);
        sums->times += (uint64_t)json_event_time(&event, EVENT_DURATION, 0);
    }
    bool is_whole = is_trace && json_trace_leave(&text);
    text_stream_close(&text);
    memory_destroy(scratch.memory);
    return is_whole;
}

/* The document is not freed, which would be no part of parsing it. */
static bool parse(const char *path, struct sums *sums)
{
    json_t *document = json_load_file(path, 0, NULL), *event;
    json_t *events = json_is_array(document) ? document : json_object_get(document, "traceEvents");
    json_array_foreach(events, sums->events, event)
    {
        sums->name_bytes += json_string_length(json_object_get(event, "name"));
        sums->arguments += json_object_size(json_object_get(event, "args"));
    }
    return events;
}

int main(int count, char **words)
{
    struct sums sums = {0};
    if (count != 3 || !(text_equal(words[1], "jansson") ? parse : scan)(words[2], &sums)) {
        fputs("usage: scan_trace scanner|jansson FILE, with a whole trace\n", stderr);
        return 1;
    }
    printf("%" PRIu64 " events, %" PRIu64 " bytes of names, %" PRIu64 " arguments\n", sums.events, sums.name_bytes,
           sums.arguments);
    return 0;
}
