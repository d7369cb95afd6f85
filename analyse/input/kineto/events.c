/* The trace that torch.profiler writes: operators, Python frames, allocations and a GPU's activity. */
#include "analyse/capture/decoder.h"
#include "analyse/input/kineto/gpu_events.h"
#include "analyse/input/kineto/open.h"
#include "analyse/input/kineto/stacks.h"
#include "analyse/input/kineto/text.h"
#include "analyse/model/sort.h"

#define CPU_DEVICE_TYPE 0

struct trace {
    struct profile *profile;
    const char *path;
    struct tally tally;
    uint64_t foreign_events, unclear_events;
    int64_t base_time;
    int64_t first_stamp, last_stamp; /* of the events that do not start at 0 */
    bool has_zero_time, has_all_events;
    struct gpu_reader gpu;
    struct string_cache strings;
    struct byte_map lists; /* by their JSON */
    struct buffer text;
    struct key_map caller_lines;
};

struct event {
    const struct json_event *text;
    struct text_span name;
    int64_t start, end;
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
            /* A tool may have saved 5 as 5.0. */
            dimension.end -= span_ends_with(dimension, ".0") ? 2 : 0;
            json_unquote(text, dimension);
        }
    }
    return entry->value = strings_add(trace->profile->strings, buffer_text(text), text->length);
}

static bool add_op(struct trace *trace, const struct event *event)
{
    enum { SEQUENCE, FORWARD_THREAD, TYPES, SHAPES, FLOPS, COUNT };
    static const struct text_span KEYS[] = {JSON_KEY("Sequence number"), JSON_KEY("Fwd thread id"),
                                            JSON_KEY("Input type"), JSON_KEY("Input Dims"), JSON_KEY("flops")};
    struct text_span values[COUNT];
    if (!json_event_arguments(event->text, KEYS, COUNT, values))
        return false;
    op_add(trace->profile->op,
           (struct op_row){event->start, event->end, event->pid, event->thread,
                           .sequence = MAX(json_fixed_point(values[SEQUENCE], 0, -1), -1),
                           .forward_thread = (uint32_t)json_fixed_point(values[FORWARD_THREAD], 0, 0),
                           .name = text_value(trace, event->name),
                           .types = span_length(values[TYPES]) ? list_value(trace, values[TYPES]) : NO_STRING,
                           .shapes = span_length(values[SHAPES]) ? list_value(trace, values[SHAPES]) : NO_STRING,
                           .flops = span_length(values[FLOPS]) ? text_value(trace, values[FLOPS]) : NO_STRING});
    return true;
}

static bool add_frame(struct trace *trace, const struct event *event)
{
    enum { ID, PARENT, MODULE, COUNT };
    static const struct text_span KEYS[] = {JSON_KEY("Python id"), JSON_KEY("Python parent id"),
                                            JSON_KEY("Python module id")};
    struct text_span values[COUNT];
    if (!json_event_arguments(event->text, KEYS, COUNT, values))
        return false;
    frame_add(trace->profile->frame,
              (struct frame_row){event->start, event->end, event->pid, event->thread, text_value(trace, event->name),
                                 (uint32_t)json_fixed_point(values[ID], 0, 0),
                                 (uint32_t)json_fixed_point(values[PARENT], 0, 0),
                                 json_fixed_point(values[MODULE], 0, NO_INTEGER)});
    return true;
}

static int64_t bytes_value(struct text_span value)
{
    return MAX(MIN(json_fixed_point(value, 0, 0), INT64_MAX / 4), -INT64_MAX / 4);
}

static bool add_memory_event(struct trace *trace, const struct event *event)
{
    enum { BYTES, ADDRESS, ALLOCATED, RESERVED, DEVICE_TYPE, DEVICE, COUNT };
    static const struct text_span KEYS[] = {JSON_KEY("Bytes"),           JSON_KEY("Addr"),
                                            JSON_KEY("Total Allocated"), JSON_KEY("Total Reserved"),
                                            JSON_KEY("Device Type"),     JSON_KEY("Device Id")};
    struct text_span values[COUNT];
    if (!json_event_arguments(event->text, KEYS, COUNT, values))
        return false;
    int64_t size = bytes_value(values[BYTES]);
    bool on_cpu = json_fixed_point(values[DEVICE_TYPE], 0, CPU_DEVICE_TYPE) == CPU_DEVICE_TYPE;
    memory_event_add(
        trace->profile->memory_event,
        (struct memory_event_row){.time = event->start,
                                  .address = json_fixed_point(values[ADDRESS], 0, 0),
                                  .size = size,
                                  .allocated = bytes_value(values[ALLOCATED]),
                                  .reserved = bytes_value(values[RESERVED]),
                                  .active = NO_INTEGER,
                                  .stream = NO_INTEGER,
                                  .pid = event->pid,
                                  .thread = event->thread,
                                  .device = on_cpu ? NO_ID : (uint8_t)json_fixed_point(values[DEVICE], 0, 0),
                                  .event = size < 0 ? MEMORY_FREE : MEMORY_ALLOCATE,
                                  .is_inner = true});
    return true;
}

static bool add_event(struct trace *trace, const struct event *event, enum trace_category category)
{
    if (category == CATEGORY_FRAME)
        return add_frame(trace, event);
    if (category == CATEGORY_MEMORY)
        return add_memory_event(trace, event);
    if (category != CATEGORY_OPERATOR)
        return read_gpu_activity(&trace->gpu, event->text, category, event->start, event->end);
    if (span_is(event->name, "\"record_param_comms\""))
        read_collective_note(&trace->gpu, event->text, event->start);
    return add_op(trace, event);
}

/* Without a GPU's work, calls into its runtime lead nowhere. */
static bool is_wanted(struct trace *trace, const struct json_event *text, enum trace_category category)
{
    bool has_gpu = has_trait(trace->profile, TRAIT_GPU);
    trace->foreign_events += category == CATEGORY_FOREIGN || (is_gpu_work(category) && !has_gpu);
    if (category == CATEGORY_LAUNCH_ARROW && has_gpu)
        read_launch_arrow(&trace->gpu, text, json_event_time(text, EVENT_START, 0));
    return category <= (has_gpu ? CATEGORY_FILL : CATEGORY_MEMORY);
}

static void read_event(struct trace *trace, const struct json_event *text)
{
    const struct text_span *members = text->members;
    if (text->is_unclear) {
        trace->unclear_events++;
        return;
    }
    enum trace_category category = category_of(text);
    bool has_phase = span_length(members[EVENT_PHASE]);
    if (has_phase && !is_wanted(trace, text, category)) {
        trace->tally.skipped++;
        return;
    }
    int64_t start = json_event_time(text, EVENT_START, NO_INTEGER);
    int64_t duration = text->phase == 'X' ? json_event_time(text, EVENT_DURATION, NO_INTEGER) : 0;
    if (!has_phase || !span_length(members[EVENT_NAME]) || start != clamp_time(start) ||
        duration != clamp_time(duration)) {
        trace->tally.rejected++;
        return;
    }
    struct event event = {text,
                          members[EVENT_NAME],
                          start,
                          start + duration,
                          (uint32_t)json_fixed_point(members[EVENT_PID], 0, 0),
                          (uint32_t)json_fixed_point(members[EVENT_THREAD], 0, 0)};
    bool is_clear = add_event(trace, &event, category);
    trace->tally.used += is_clear;
    trace->unclear_events += !is_clear;
    if (start) {
        trace->first_stamp = MIN(trace->first_stamp, start);
        trace->last_stamp = MAX(trace->last_stamp, event.end);
    } else {
        trace->has_zero_time = true;
    }
}

/* False if the text ends before the list does. */
static bool read_events(struct trace *trace, struct text_stream *text)
{
    for (struct json_event event; json_trace_next(text, &event);)
        read_event(trace, &event);
    trace->has_all_events = json_stream_leave(text);
    return trace->has_all_events;
}

static bool read_caller_lines(struct trace *trace, struct text_stream *text)
{
    for (struct text_span value; json_stream_next(text, &value);) {
        int64_t start = clamp_time(json_fixed_point(value, 0, 0));
        int64_t line = json_stream_next(text, &value) ? json_fixed_point(value, 0, 0) : 0;
        if (line > 0 && line < INT32_MAX)
            *key_map_at(&trace->caller_lines, (uint64_t)start) = (uint32_t)line;
    }
    return json_stream_leave(text);
}

/* False if the text ends before the document does. */
static bool read_document(struct trace *trace, struct text_stream *text)
{
    if (!json_stream_enter(text, '{'))
        return false;
    for (enum torch_key key, previous = TORCH_OTHER;; previous = key) {
        struct text_span value;
        key = torch_next_member(text, &value);
        if (key == TORCH_END || key == TORCH_CUT)
            return key == TORCH_END && previous == TORCH_CLOSING && !text->failed;
        if (key == TORCH_BASE_TIME)
            trace->base_time = clamp_time(json_fixed_point(value, 0, 0));
        if ((key == TORCH_EVENTS && !read_events(trace, text)) ||
            (key == TORCH_CALLER_LINES && !read_caller_lines(trace, text)))
            return false;
    }
}

/* PyTorch writes 0 where it has no time. In a trace that a tool has shifted to begin at 0, the rest follows soon. */
static bool is_unstamped(const struct trace *trace, int64_t start, int64_t end)
{
    const int64_t second = 1000000000, first = trace->first_stamp;
    return !start && first <= trace->last_stamp &&
           (first > 3600 * second || first - end > MAX(second, trace->last_stamp - first));
}

static void drop_unstamped(struct trace *trace, struct table *table, const int64_t *start, const int64_t *end)
{
    if (!trace->has_zero_time)
        return;
    row_id *kept = ALLOCATE(trace->profile->memory, row_id, table->count);
    size_t count = 0;
    for (row_id row = 0; row < table->count; row++)
        if (!is_unstamped(trace, start[row], end[row]))
            kept[count++] = row;
    problems_raise(trace->profile->problem_log, PROBLEM_unstamped_record, table->count - count, trace->path);
    trace->tally.used -= table->count - count;
    trace->tally.skipped += table->count - count;
    table_select(table, kept, count);
    memory_free(trace->profile->memory, kept);
}

static uint64_t callee_first(const void *context, row_id frame)
{
    return UINT32_MAX - ((const struct frame_table *)context)->id[frame];
}

/* The trace lists them as they were called, with rising ids, and the model as they returned. */
static void order_frames(struct profile *profile)
{
    struct frame_table *frames = profile->frame;
    row_id *order = rows_by_integer(profile->memory, frames->end, frames->count);
    sort_ties(profile->memory, order, frames->count, frames->end, callee_first, frames);
    sort_rows_by_id(profile->memory, order, frames->count, frames->thread);
    table_select(&frames->any, order, frames->count);
    memory_free(profile->memory, order);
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
    struct trace trace = {profile,
                          capture_file(capture, KIND_TORCH_TRACE, 0)->path,
                          .first_stamp = INT64_MAX,
                          .gpu = gpu_reader_for(profile),
                          .strings = string_cache_for(profile->strings),
                          .lists = byte_map_empty(memory),
                          .text = {.memory = memory},
                          .caller_lines = {.memory = memory}};
    struct error ignored;
    int file = open_regular(trace.path, &ignored);
    struct text_stream text = text_stream_open(memory, file);
    bool is_whole = read_document(&trace, &text);
    trace.tally.bytes = text.bytes;
    text_stream_close(&text);
    string_cache_free(&trace.strings);
    byte_map_free(&trace.lists);
    buffer_free(&trace.text);
    gpu_reader_finish(&trace.gpu);

    bool lacks_gpu_work = has_trait(profile, TRAIT_GPU) && !trace.has_all_events;
    problems_raise(profile->problem_log,
                   file < 0         ? PROBLEM_unreadable_file
                   : lacks_gpu_work ? PROBLEM_cut_gpu_trace
                                    : PROBLEM_cut_record,
                   !is_whole, trace.path);
    problems_raise(profile->problem_log, PROBLEM_invalid_record, trace.tally.rejected, trace.path);
    problems_raise(profile->problem_log, PROBLEM_foreign_event, trace.foreign_events, trace.path);
    problems_raise(profile->problem_log, PROBLEM_unclear_event, trace.unclear_events, trace.path);
    trace.tally.rejected += trace.unclear_events;
    drop_unstamped(&trace, &profile->op->any, profile->op->start, profile->op->end);
    drop_unstamped(&trace, &profile->frame->any, profile->frame->start, profile->frame->end);
    drop_unstamped(&trace, &profile->memory_event->any, profile->memory_event->time, profile->memory_event->time);
    drop_unstamped(&trace, &profile->gpu_activity->any, profile->gpu_activity->start, profile->gpu_activity->end);
    problems_tally(profile->problem_log, KIND_TORCH_TRACE, trace.tally);

    add_base(profile->op->start, profile->op->count, trace.base_time);
    add_base(profile->op->end, profile->op->count, trace.base_time);
    add_base(profile->frame->start, profile->frame->count, trace.base_time);
    add_base(profile->frame->end, profile->frame->count, trace.base_time);
    add_base(profile->memory_event->time, profile->memory_event->count, trace.base_time);
    add_base(profile->gpu_activity->start, profile->gpu_activity->count, trace.base_time);
    add_base(profile->gpu_activity->end, profile->gpu_activity->count, trace.base_time);
    add_base(profile->collective_note->start, profile->collective_note->count, trace.base_time);
    table_sort(&profile->gpu_activity->any, profile->gpu_activity->start);
    table_sort(&profile->memory_event->any, profile->memory_event->time);
    order_ops(profile);
    name_stacks_of_ops(profile, &trace.caller_lines);
    key_map_free(&trace.caller_lines);
    order_frames(profile);
}
