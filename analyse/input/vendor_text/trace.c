/*
 * Streams the vendor's traces. A span is told by its category and its arguments, which have stayed the same since 2023,
 * while the processes were renumbered and renamed. The overlap analysis is skipped, since it is made again.
 */
#include "analyse/input/vendor_text/trace.h"

#include "analyse/input/vendor_text/kernel_table.h"

#include <ctype.h>

/* Releases differ in letter case, and in blanks or underscores. */
static const struct enumerator ARGUMENTS[] = {{ARGUMENT_NAME, "name"},
                                              {ARGUMENT_LABELS, "labels"},
                                              {ARGUMENT_SEQUENCE, "sequence number"},
                                              {ARGUMENT_FORWARD_THREAD, "fwd thread id"},
                                              {ARGUMENT_SHAPES, "input dims"},
                                              {ARGUMENT_TYPES, "input type"},
                                              {ARGUMENT_STACK, "call stack"},
                                              {ARGUMENT_MODULES, "module hierarchy"},
                                              {ARGUMENT_FLOPS, "flops"},
                                              {ARGUMENT_CORRELATION, "correlation id"},
                                              {ARGUMENT_FRAME, "python id"},
                                              {ARGUMENT_PARENT_FRAME, "python parent id"},
                                              {ARGUMENT_MODULE, "python module id"},
                                              {ARGUMENT_MODE, "mode"},
                                              {ARGUMENT_API, "id"},
                                              {ARGUMENT_ITEM, "item id"},
                                              {ARGUMENT_CONNECTION, "connection id"},
                                              {ARGUMENT_MARKER_EVENT, "event type"},
                                              {ARGUMENT_DOMAIN, "domain"},
                                              {ARGUMENT_TASK_TYPE, "task type"},
                                              {ARGUMENT_MODEL, "model id"},
                                              {ARGUMENT_STREAM, "stream id"},
                                              {ARGUMENT_PHYSICAL_STREAM, "physic stream id"},
                                              {ARGUMENT_TASK, "task id"},
                                              {ARGUMENT_BATCH, "batch id"},
                                              {ARGUMENT_CONTEXT, "subtask id"},
                                              {ARGUMENT_CONTEXT, "context id"},
                                              {ARGUMENT_BYTES, "size(b)"},
                                              {ARGUMENT_BYTES, "size(byte)"},
                                              {ARGUMENT_DIRECTION, "operation"},
                                              {ARGUMENT_NOTIFY, "notify id"},
                                              {ARGUMENT_ESTIMATE, "duration estimated(us)"},
                                              {ARGUMENT_SOURCE_RANK, "src rank"},
                                              {ARGUMENT_DESTINATION_RANK, "dst rank"},
                                              {ARGUMENT_TRANSPORT, "transport type"},
                                              {ARGUMENT_LINK, "link type"},
                                              {ARGUMENT_DATA_TYPE, "data type"},
                                              {ARGUMENT_RANK_COUNT, "rank size"},
                                              {ARGUMENT_ALGORITHM, "alg type"},
                                              {ARGUMENT_ELEMENTS, "count"},
                                              {ARGUMENT_RELAY, "relay"},
                                              {ARGUMENT_RETRY, "retry"},
                                              {ARGUMENT_ITERATION, "iteration id"},
                                              {ARGUMENT_MHZ, "mhz"},
                                              {0}};

/* Its length and its two ends, which is much quicker than a hash of all of it. */
static uint64_t key_of_name(struct text_span key)
{
    uint64_t head = 0, tail = 0;
    size_t length = span_length(key);
    if (length >= sizeof head) {
        memcpy(&head, key.at, sizeof head);
        memcpy(&tail, key.end - sizeof tail, sizeof tail);
    }
    for (size_t i = 0; length < sizeof head && i < length; i++)
        head = head << 8 | (uint8_t)key.at[i];
    return hash_mix(head, tail + length);
}

static uint32_t argument_named(struct text_span key)
{
    char name[32] = "";
    for (size_t i = 0; i < MIN(span_length(key), sizeof name - 1); i++)
        name[i] = key.at[i] == '_' ? ' ' : (char)tolower((uint8_t)key.at[i]);
    return enumerator_value(ARGUMENTS, name, ARGUMENT_COUNT);
}

static void sort_arguments(struct trace_reader *reader)
{
    reader->present = 0;
    for (size_t i = 0; i < reader->event.argument_count; i++) {
        const struct json_argument *given = &reader->event.arguments[i];
        uint32_t *argument = key_map_at(&reader->argument_keys, key_of_name(given->key));
        if (*argument == KEY_ABSENT)
            *argument = argument_named(given->key);
        if (*argument == ARGUMENT_COUNT)
            continue;
        reader->present |= 1ULL << *argument;
        reader->arguments[*argument] = given->value;
    }
}

/* Some releases write a text such as "Stream 3". */
static uint32_t number_in(struct text_span value)
{
    while (value.at < value.end && !is_digit(*value.at))
        value.at++;
    uint32_t number = 0;
    for (; value.at < value.end && is_digit(*value.at); value.at++)
        number = 10 * number + (uint32_t)(*value.at - '0');
    return number;
}

/* The old exports of two devices use the same pids. */
static uint32_t process_of_event(struct trace_reader *reader)
{
    size_t known = reader->process_numbers.count;
    struct text_span pid = reader->event.members[EVENT_PID];
    uint32_t process = key_map_number(&reader->process_numbers, key_of_name(pid) + reader->file_device);
    if (process < known)
        return process;
    /* From 2024 a pid ends in its device, before the label names it. */
    const struct facts *facts = reader->profile->facts;
    uint32_t in_pid = event_pid(reader) & HOST_DEVICE;
    bool tells_device = facts->device_count > 1 && event_pid(reader) >> 10 && facts_device(facts, in_pid) &&
                        reader->file_device == facts->devices[0].id;
    reader->processes = memory_grow(reader->profile->memory, reader->processes, &reader->process_capacity, known + 1,
                                    sizeof *reader->processes);
    reader->processes[process] = (struct trace_process){PROCESS_OTHER, tells_device ? in_pid : reader->file_device};
    return process;
}

static void take_metadata(struct trace_reader *reader)
{
    sort_arguments(reader);
    uint32_t number = process_of_event(reader);
    struct trace_process *process = &reader->processes[number];
    struct text_span what = reader->event.members[EVENT_NAME];
    string_id name = argument_string(reader, ARGUMENT_NAME);
    const char *text = text_of(reader->profile, name),
               *label = text_of(reader->profile, argument_string(reader, ARGUMENT_LABELS));
    if (span_is(what, "\"thread_name\""))
        *key_map_at(&reader->lane_names, key_of_pair(number, number_in(reader->event.members[EVENT_THREAD]))) = name;
    else if (span_is(what, "\"process_name\""))
        process->role = text_equal(text, "HCCL") || text_equal(text, "Communication") ? PROCESS_COMMUNICATION
                        : text_equal(text, "Python") || text_equal(text, "MindSpore") ? PROCESS_FRAMEWORK
                                                                                      : PROCESS_OTHER;
    else if (starts_with(label, "NPU ") && is_digit(label[strlen("NPU ")]))
        process->device = number_in(span_of(label)) & UINT16_MAX;
}

/* The arrows from operators are made again from these. */
static bool take_arrow_end(struct trace_reader *reader)
{
    const struct text_span *members = reader->event.members;
    if (!span_is(members[EVENT_CATEGORY], "\"HostToDevice\"") && !span_is(members[EVENT_NAME], "\"acl_to_npu\""))
        return false;
    struct arrow_ends *ends = reader->event.phase == 's' ? &reader->arrow_starts : &reader->arrow_tips;
    ends->items =
        memory_grow(reader->profile->memory, ends->items, &ends->capacity, ends->count + 1, sizeof *ends->items);
    ends->items[ends->count++] =
        (struct arrow_end){hash_bytes(members[EVENT_ID].at, span_length(members[EVENT_ID])) + reader->file_device,
                           clamp_time(json_event_time(&reader->event, EVENT_START, 0)), process_of_event(reader),
                           number_in(members[EVENT_THREAD])};
    return true;
}

static bool take_counter(struct trace_reader *reader)
{
    if (!span_is(reader->event.members[EVENT_NAME], "\"AI Core Freq\""))
        return false;
    sort_arguments(reader);
    frequency_point_add(reader->profile->frequency_point,
                        (struct frequency_point_row){clamp_time(json_event_time(&reader->event, EVENT_START, 0)),
                                                     process_of_event(reader), argument_id(reader, ARGUMENT_MHZ, 0)});
    return true;
}

static bool is_of_overlap_analysis(struct text_span name)
{
    return span_is(name, "\"Computing\"") || span_is(name, "\"Free\"") || span_is(name, "\"Communication\"") ||
           span_is(name, "\"Communication(Not Overlapped)\"");
}

static uint64_t *take_span(struct trace_reader *reader)
{
    const struct json_event *event = &reader->event;
    if (!event->argument_count && is_of_overlap_analysis(event->members[EVENT_NAME]))
        return &reader->tally.skipped;
    int64_t duration = json_event_time(event, EVENT_DURATION, NO_INTEGER);
    reader->start = json_event_time(event, EVENT_START, NO_INTEGER);
    if (reader->start < 0 || duration == NO_INTEGER || MAX(reader->start, duration) > LATEST_TIME / 2)
        return &reader->tally.rejected;
    /* The vendor writes such a span where it lost an end. */
    if (duration < 0)
        return &reader->tally.skipped;
    reader->end = reader->start + duration;
    reader->thread = number_in(event->members[EVENT_THREAD]);
    sort_arguments(reader);
    if (take_host_span(reader))
        return &reader->tally.used;
    uint32_t process = process_of_event(reader);
    if (take_device_span(reader, process))
        return &reader->tally.used;
    reader->plain_spans = memory_grow(reader->profile->memory, reader->plain_spans, &reader->plain_capacity,
                                      reader->plain_count + 1, sizeof *reader->plain_spans);
    reader->plain_spans[reader->plain_count++] =
        (struct plain_span){reader->start, reader->end, process, event_pid(reader), reader->thread, event_name(reader)};
    return &reader->tally.used;
}

/* Returns the count that the event adds to. */
static uint64_t *take_event(struct trace_reader *reader)
{
    char phase = reader->event.phase;
    if (reader->event.is_unclear)
        return &reader->tally.rejected;
    if (phase == 'X')
        return take_span(reader);
    if (phase == 'M')
        take_metadata(reader);
    bool is_used = phase == 'M' || (phase == 'C' && take_counter(reader)) ||
                   ((phase == 's' || phase == 'f') && take_arrow_end(reader));
    return is_used ? &reader->tally.used : &reader->tally.skipped;
}

static void read_trace(struct trace_reader *reader, const char *path)
{
    struct problem_log *log = reader->profile->problem_log;
    struct text_stream text = text_stream_open(reader->profile->memory, open_regular(path, &(struct error){{0}}));
    reader->file_device = device_of_file(reader->capture, path);
    reader->tally = (struct tally){0};
    bool is_trace = json_trace_enter(&text);
    while (is_trace && json_trace_next(&text, &reader->event))
        ++*take_event(reader);
    problems_raise(log, PROBLEM_cut_trace, !is_trace || !json_trace_leave(&text), path);
    problems_raise(log, PROBLEM_unreadable_row, reader->tally.rejected, path);
    reader->tally.bytes = text.bytes;
    problems_tally(log, stream_of_kind(TEXT_TRACE), reader->tally);
    text_stream_close(&text);
}

void decode_text_trace(const struct capture *capture, struct profile *profile)
{
    struct memory *memory = profile->memory;
    const struct raw_stream *files = text_files(capture, TEXT_TRACE);
    const struct key_map empty = {.memory = memory};
    struct trace_reader reader = {capture,
                                  profile,
                                  .texts = byte_map_empty(memory),
                                  .scratch = {.memory = memory},
                                  .argument_keys = empty,
                                  .process_numbers = empty,
                                  .lane_names = empty,
                                  .apis = byte_map_empty(memory)};
    for (size_t i = 0; i < files->slice_count; i++)
        read_trace(&reader, files->slices[i].path);
    byte_map_free(&reader.texts);
    byte_map_free(&reader.apis);
    finish_host_side(&reader);
    finish_device_side(&reader);
    buffer_free(&reader.scratch);
    key_map_free(&reader.argument_keys);
    key_map_free(&reader.process_numbers);
    key_map_free(&reader.lane_names);
    memory_free(memory, reader.processes);
    memory_free(memory, reader.arrow_starts.items);
    memory_free(memory, reader.arrow_tips.items);
    memory_free(memory, reader.plain_spans);
    if (!profile->text_task->count)
        read_task_table(capture, profile);
}
