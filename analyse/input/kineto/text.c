#include "analyse/input/kineto/text.h"

#include <jansson.h>

#define LONGEST_METADATA_LINE (LONGEST_TEXT_ITEM / 4)

static const char *const DOCUMENT_KEYS[TORCH_OTHER] = {[TORCH_END] = "",
                                                       [TORCH_CUT] = "",
                                                       [TORCH_EVENTS] = "\"traceEvents\"",
                                                       [TORCH_SCHEMA_VERSION] = "\"schemaVersion\"",
                                                       [TORCH_DEVICES] = "\"deviceProperties\"",
                                                       [TORCH_BASE_TIME] = "\"baseTimeNanoseconds\"",
                                                       [TORCH_DISTRIBUTED] = "\"distributedInfo\"",
                                                       [TORCH_HOST_NAME] = "\"host_name\"",
                                                       [TORCH_CALLER_LINES] = "\"callerLines\""};

static enum torch_key key_of(struct text_span name)
{
    enum torch_key key = TORCH_EVENTS;
    while (key < TORCH_OTHER && !span_is(name, DOCUMENT_KEYS[key]))
        key++;
    return key;
}

/* PyTorch gives each piece of the user's metadata a line, which may hold anything. */
static bool skip_broken_line(struct text_stream *text)
{
    const char *end;
    while (!(end = span_find(json_unread(text), "\n")))
        if (span_length(json_unread(text)) > LONGEST_METADATA_LINE || !text_stream_more(text))
            return false;
    struct text_span line = span_trimmed((struct text_span){json_unread(text).at, end});
    if (!span_ends_with(line, ",") || span_find(line, "\"traceEvents\""))
        return false;
    for (size_t key = TORCH_EVENTS; key < TORCH_OTHER; key++)
        if (span_starts_with(line, DOCUMENT_KEYS[key]))
            return false;
    struct buffer object = {.memory = text->window.memory};
    buffer_add_text(&object, "{");
    buffer_add(&object, line.at, span_length(line) - 1);
    buffer_add_text(&object, "}");
    json_t *members = json_loadb(object.bytes, object.length, JSON_DECODE_INT_AS_REAL, NULL);
    bool is_broken = !members;
    json_decref(members);
    buffer_free(&object);
    if (is_broken)
        json_move_to(text, end);
    return is_broken;
}

enum torch_key torch_next_member(struct text_stream *text, struct text_span *value)
{
    bool is_on_new_line = json_ends_line(json_unread(text));
    char first = json_stream_peek(text);
    if (json_stream_leave(text))
        return TORCH_CLOSING;
    if (first && is_on_new_line && skip_broken_line(text))
        return TORCH_OTHER;
    if (!json_stream_next(text, value))
        return first ? TORCH_CUT : TORCH_END;
    if (!json_comes(json_unread(text).at, json_unread(text).end, ":"))
        return TORCH_OTHER;
    enum torch_key key = key_of(*value);
    bool is_list = key == TORCH_EVENTS || key == TORCH_CALLER_LINES;
    if (is_list && json_stream_enter(text, '['))
        return key;
    first = json_stream_peek(text);
    if (!json_stream_next(text, value))
        return first == '}' || first == ']' ? TORCH_OTHER : TORCH_CUT;
    return is_list ? TORCH_OTHER : key;
}
