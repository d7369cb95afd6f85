/* The trace that torch.profiler writes: operators, Python frames and allocations. It is read one event at a time. */
#include "analyse/base/json_stream.h"
#include "analyse/decode/collected.h"

#define CPU_DEVICE_TYPE 0

struct trace {
    struct profile *profile;
    const char *path;
    struct tally tally;
    uint64_t foreign_events;
    int64_t base_time;
    struct string_cache strings;
    struct byte_map lists; /* by their JSON */
    struct buffer text;
};

/* A member that the event lacks is empty. */
struct event {
    struct text_span phase, category, name, arguments;
    int64_t start, duration;
    uint32_t pid, thread;
};

static string_id text_value(struct trace *trace, struct text_span value)
{
    trace->text.length = 0;
    json_unquote(&trace->text, value);
    return string_cache_add(&trace->strings, buffer_text(&trace->text), trace->text.length);
}

/* As torch_npu lists the inputs: one item each, the dimensions of a tensor joined by commas, and none for a list. */
static string_id list_value(struct trace *trace, struct text_span list)
{
    struct byte_entry *entry = byte_map_at(&trace->lists, list.at, span_length(list));
    if (entry->value != KEY_ABSENT)
        return entry->value;
    struct buffer *text = &trace->text;
    text->length = 0;
    struct text_span inputs = json_inside(list), input, dimension;
    for (const char *separator = ""; json_next(&inputs, &input); separator = ";\r\n") {
        buffer_add_text(text, separator);
        if (*input.at != '[')
            json_unquote(text, input);
        struct text_span dimensions = json_inside(input);
        for (const char *comma = ""; json_next(&dimensions, &dimension) && *dimension.at != '['; comma = ",") {
            buffer_add_text(text, comma);
            json_unquote(text, dimension);
        }
    }
    return entry->value = strings_add(trace->profile->strings, buffer_text(text), text->length);
}

static void add_op(struct trace *trace, const struct event *event)
{
    struct op_row op = {event->start,   event->start + event->duration,        event->pid, event->thread,
                        .sequence = -1, .name = text_value(trace, event->name)};
    struct text_span arguments = event->arguments, key, value;
    while (json_next_member(&arguments, &key, &value)) {
        if (span_is(key, "Sequence number"))
            op.sequence = MAX(json_fixed_point(value, 0, -1), -1);
        else if (span_is(key, "Fwd thread id"))
            op.forward_thread = (uint32_t)json_fixed_point(value, 0, 0);
        else if (span_is(key, "Input Dims"))
            op.shapes = list_value(trace, value);
        else if (span_is(key, "Input type"))
            op.types = list_value(trace, value);
        else if (span_is(key, "flops"))
            op.flops = text_value(trace, value);
    }
    op_add(trace->profile->op, op);
}

static int64_t integer_argument(const struct event *event, const char *name, int64_t otherwise)
{
    struct text_span arguments = event->arguments, key, value;
    while (json_next_member(&arguments, &key, &value))
        if (span_is(key, name))
            return json_fixed_point(value, 0, otherwise);
    return otherwise;
}

static void add_frame(struct trace *trace, const struct event *event)
{
    frame_add(trace->profile->frame,
              (struct frame_row){event->start, event->start + event->duration, event->pid, event->thread,
                                 text_value(trace, event->name), (uint32_t)integer_argument(event, "Python id", 0),
                                 (uint32_t)integer_argument(event, "Python parent id", 0),
                                 integer_argument(event, "Python module id", NO_INTEGER)});
}

static int64_t bytes_argument(const struct event *event, const char *name)
{
    return MAX(MIN(integer_argument(event, name, 0), INT64_MAX / 4), -INT64_MAX / 4);
}

static void add_memory_event(struct trace *trace, const struct event *event)
{
    int64_t size = bytes_argument(event, "Bytes");
    bool on_cpu = integer_argument(event, "Device Type", CPU_DEVICE_TYPE) == CPU_DEVICE_TYPE;
    memory_event_add(
        trace->profile->memory_event,
        (struct memory_event_row){.time = event->start,
                                  .address = integer_argument(event, "Addr", 0),
                                  .size = size,
                                  .allocated = bytes_argument(event, "Total Allocated"),
                                  .reserved = bytes_argument(event, "Total Reserved"),
                                  .active = NO_INTEGER,
                                  .stream = NO_INTEGER,
                                  .pid = event->pid,
                                  .thread = event->thread,
                                  .device = on_cpu ? NO_ID : (uint8_t)integer_argument(event, "Device Id", 0),
                                  .event = size < 0 ? MEMORY_FREE : MEMORY_ALLOCATE,
                                  .is_inner = true});
}

static struct event event_of(struct text_span object)
{
    struct text_span members = json_inside(object), key, value, none = {object.end, object.end};
    struct event event = {none, none, none, none, NO_INTEGER, NO_INTEGER, 0, 0};
    while (json_next_member(&members, &key, &value)) {
        if (span_is(key, "ph"))
            event.phase = value;
        else if (span_is(key, "cat"))
            event.category = value;
        else if (span_is(key, "name"))
            event.name = value;
        else if (span_is(key, "args"))
            event.arguments = json_inside(value);
        else if (span_is(key, "ts"))
            event.start = json_fixed_point(value, 3, NO_INTEGER);
        else if (span_is(key, "dur"))
            event.duration = json_fixed_point(value, 3, NO_INTEGER);
        else if (span_is(key, "pid"))
            event.pid = (uint32_t)json_fixed_point(value, 0, 0);
        else if (span_is(key, "tid"))
            event.thread = (uint32_t)json_fixed_point(value, 0, 0);
    }
    return event;
}

static void read_event(struct trace *trace, struct text_span object)
{
    struct event event = event_of(object);
    bool is_range = span_is(event.phase, "\"X\"");
    bool is_op = is_range && (span_is(event.category, "\"cpu_op\"") || span_is(event.category, "\"user_annotation\"") ||
                              span_is(event.category, "\"Operator\""));
    bool is_frame = is_range && span_is(event.category, "\"python_function\"");
    bool is_memory = !is_range && span_is(event.name, "\"[memory]\"");
    if (span_length(event.phase) && !is_op && !is_frame && !is_memory) {
        trace->foreign_events += is_range && !span_is(event.category, "\"Trace\"");
        trace->tally.skipped++;
        return;
    }
    if (!span_length(event.phase) || !span_length(event.name) || event.start != clamp_time(event.start) ||
        (is_range && event.duration != clamp_time(event.duration))) {
        trace->tally.rejected++;
        return;
    }
    trace->tally.used++;
    if (is_op)
        add_op(trace, &event);
    else if (is_frame)
        add_frame(trace, &event);
    else
        add_memory_event(trace, &event);
}

/* False if the text ends before the document does. */
static bool read_document(struct trace *trace, struct text_stream *text)
{
    if (!json_stream_enter(text, '{'))
        return false;
    for (struct text_span item; json_stream_next(text, &item);) {
        bool is_base = span_is(item, "\"baseTimeNanoseconds\"");
        if (span_is(item, "\"traceEvents\"") && json_stream_enter(text, '[')) {
            while (json_stream_next(text, &item))
                read_event(trace, item);
            if (!json_stream_leave(text))
                return false;
        } else if (json_stream_next(text, &item) && is_base) {
            trace->base_time = clamp_time(json_fixed_point(item, 0, 0));
        }
    }
    return json_stream_leave(text);
}

/* Some releases give the base behind the events. */
static void add_base(int64_t *times, size_t count, int64_t base)
{
    for (size_t i = 0; i < count; i++)
        times[i] = clamp_time(MIN(times[i], INT64_MAX - base) + base);
}

void decode_torch_trace(const struct capture *capture, struct profile *profile)
{
    struct memory *memory = profile->memory;
    struct trace trace = {profile, collected_file(capture, KIND_TORCH_TRACE, 0)->path,
                          .strings = string_cache_for(profile->strings), .lists = byte_map_empty(memory),
                          .text = {.memory = memory}};
    struct error ignored;
    int file = open_regular(trace.path, &ignored);
    struct text_stream text = text_stream_open(memory, file);
    bool is_whole = read_document(&trace, &text);
    trace.tally.bytes = text.bytes;
    text_stream_close(&text);
    string_cache_free(&trace.strings);
    byte_map_free(&trace.lists);
    buffer_free(&trace.text);

    diagnostics_raise(profile->diagnostics, file < 0 ? PROBLEM_unreadable_file : PROBLEM_cut_record, !is_whole,
                      trace.path);
    diagnostics_raise(profile->diagnostics, PROBLEM_invalid_record, trace.tally.rejected, trace.path);
    diagnostics_raise(profile->diagnostics, PROBLEM_foreign_event, trace.foreign_events, trace.path);
    diagnostics_tally(profile->diagnostics, KIND_TORCH_TRACE, trace.tally);

    add_base(profile->op->start, profile->op->count, trace.base_time);
    add_base(profile->op->end, profile->op->count, trace.base_time);
    add_base(profile->frame->start, profile->frame->count, trace.base_time);
    add_base(profile->frame->end, profile->frame->count, trace.base_time);
    add_base(profile->memory_event->time, profile->memory_event->count, trace.base_time);
    table_sort(&profile->memory_event->any, profile->memory_event->time);
    order_ops(profile);
    name_stacks_of_ops(profile);
}
