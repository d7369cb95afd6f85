#include "analyse/input/kineto/open.h"

#include "analyse/base/files.h"
#include "analyse/input/kineto/gpu_facts.h"
#include "analyse/input/kineto/text.h"

#define EVENTS_LOOKED_AT 64
#define KEYS_LOOKED_AT 256 /* until one of PyTorch's has come */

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
    struct json_event event;
    for (int i = 0; i < EVENTS_LOOKED_AT && json_trace_next(text, &event); i++) {
        if (!head->pid)
            head->pid = (uint32_t)MAX(MIN(json_fixed_point(event.members[EVENT_PID], 0, 0), INT32_MAX), 0);
        head->is_trace |= span_find(event.members[EVENT_ARGUMENTS], "\"External id\"") ||
                          span_find(event.members[EVENT_ARGUMENTS], "\"external id\"");
    }
}

struct torch_trace_head read_torch_trace_head(struct memory *memory, const char *path)
{
    struct error ignored;
    struct torch_trace_head head = {.rank = -1, .host_name = ""};
    struct text_stream text = text_stream_open(memory, open_regular(path, &ignored));
    bool is_object = json_stream_enter(&text, '{'), is_by_kineto = false, has_own_order = false;
    for (size_t i = 0; is_object && (is_by_kineto || i < KEYS_LOOKED_AT); i++) {
        struct text_span value;
        enum torch_key key = torch_next_member(&text, &value);
        if (key == TORCH_END || key == TORCH_CUT)
            break;
        has_own_order |= i == 0 && key == TORCH_SCHEMA_VERSION;
        is_by_kineto |= key == TORCH_DEVICES || key == TORCH_BASE_TIME || key == TORCH_SCHEMA_VERSION;
        if (key == TORCH_DISTRIBUTED) {
            head.rank = integer_member(value, "rank");
        } else if (key == TORCH_HOST_NAME) {
            struct buffer name = {.memory = memory};
            json_unquote(&name, value);
            head.host_name = buffer_text(&name);
        } else if (key == TORCH_EVENTS) {
            head.is_trace = is_by_kineto;
            look_at_events(&text, &head);
            /* PyTorch writes the rank before the events, but a tool that saved the trace again may not have. */
            if (!head.is_trace || has_own_order || head.rank >= 0)
                break;
            for (struct json_event event; json_trace_next(&text, &event);)
                continue;
            json_stream_leave(&text);
        }
    }
    text_stream_close(&text);
    return head;
}

void take_trace_facts(struct capture *capture, const char *path)
{
    struct facts *facts = &capture->facts;
    struct torch_trace_head head = read_torch_trace_head(capture->memory, path);
    facts->traits |= TRAIT_KINETO;
    facts->rank = head.rank >= 0 ? head.rank : facts->rank;
    facts->pid = facts->pid ? facts->pid : head.pid;
    facts->host_name = *facts->host_name ? facts->host_name : head.host_name;
    take_gpu_facts(capture, path);
}

enum confidence recognise_torch_trace(struct memory *memory, const struct file_head *file,
                                      struct capture_location *location)
{
    if (!span_starts_with(span_trimmed(file->text), "{"))
        return CONFIDENCE_NONE;
    struct torch_trace_head head = read_torch_trace_head(memory, file->path);
    location->rank = head.rank;
    return head.is_trace ? CONFIDENCE_RAW : CONFIDENCE_NONE;
}

bool open_torch_trace(struct capture *capture, struct error *error)
{
    const char *path = capture->location->files[0];
    capture_add_slice(capture, KIND_TORCH_TRACE, NULL, false, path, 0);
    if (!capture->stream_count)
        return error_set(error, "%s has gone, or is no longer a regular file", path);
    capture->facts.traits |= TRAIT_COLLECTED;
    take_trace_facts(capture, path);
    return true;
}
