#include "analyse/capture/torch_trace.h"

#include "analyse/base/files.h"
#include "analyse/base/json_stream.h"

#define EVENTS_LOOKED_AT 64
#define KEYS_LOOKED_AT 256

size_t torch_trace_stem(const char *name)
{
    const char *ending = ends_with(name, ".json") ? ".json" : ends_with(name, ".json.gz") ? ".json.gz" : name;
    return strlen(name) - strlen(ending);
}

static int64_t integer_member(struct text_span object, const char *name)
{
    struct text_span inside = json_inside(object), key, value;
    while (json_next_member(&inside, &key, &value))
        if (span_is(key, name))
            return MAX(MIN(json_fixed_point(value, 0, -1), INT32_MAX), -1);
    return -1;
}

static void look_at_events(struct text_stream *text, struct torch_trace_head *head)
{
    struct text_span event;
    for (int i = 0; i < EVENTS_LOOKED_AT && json_stream_next(text, &event); i++) {
        if (!head->pid)
            head->pid = (uint32_t)MAX(integer_member(event, "pid"), 0);
        head->is_trace |= span_find(event, "\"External id\"") != NULL;
    }
}

struct torch_trace_head read_torch_trace_head(struct memory *memory, const char *path)
{
    struct error ignored;
    struct torch_trace_head head = {.rank = -1, .host_name = ""};
    struct text_stream text = text_stream_open(memory, open_regular(path, &ignored));
    struct buffer key = {.memory = memory};
    struct text_span item;
    bool is_object = json_stream_enter(&text, '{'), is_by_kineto = false, has_own_order = false;
    for (int i = 0; is_object && i < KEYS_LOOKED_AT && json_stream_next(&text, &item); i++) {
        key.length = 0;
        json_unquote(&key, item);
        const char *name = buffer_text(&key);
        if (text_equal(name, "traceEvents") && json_stream_enter(&text, '[')) {
            head.is_trace = is_by_kineto;
            look_at_events(&text, &head);
            /* PyTorch writes the rank before the events, but a tool that saved the trace again may not have. */
            if (!head.is_trace || has_own_order || head.rank >= 0)
                break;
            while (json_stream_next(&text, &item))
                continue;
            json_stream_leave(&text);
            continue;
        }
        if (!json_stream_next(&text, &item))
            break;
        has_own_order |= i == 0 && text_equal(name, "schemaVersion");
        is_by_kineto |= text_equal(name, "deviceProperties") || text_equal(name, "baseTimeNanoseconds") ||
                        text_equal(name, "schemaVersion");
        if (text_equal(name, "distributedInfo")) {
            head.rank = integer_member(item, "rank");
        } else if (text_equal(name, "host_name")) {
            key.length = 0;
            json_unquote(&key, item);
            head.host_name = memory_printf(memory, "%s", buffer_text(&key));
        }
    }
    buffer_free(&key);
    text_stream_close(&text);
    return head;
}
