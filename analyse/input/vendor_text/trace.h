/* What the parts of the decoder of trace_view.json and msprof_*.json share. */
#ifndef INPUT_VENDOR_TEXT_TRACE_H
#define INPUT_VENDOR_TEXT_TRACE_H

#include "analyse/base/json_trace.h"
#include "analyse/input/vendor_text/files.h"

/* The arguments that are read. */
enum trace_argument {
    ARGUMENT_NAME,
    ARGUMENT_LABELS,
    ARGUMENT_SEQUENCE,
    ARGUMENT_FORWARD_THREAD,
    ARGUMENT_SHAPES,
    ARGUMENT_TYPES,
    ARGUMENT_STACK,
    ARGUMENT_MODULES,
    ARGUMENT_FLOPS,
    ARGUMENT_CORRELATION,
    ARGUMENT_FRAME,
    ARGUMENT_PARENT_FRAME,
    ARGUMENT_MODULE,
    ARGUMENT_MODE,
    ARGUMENT_API,
    ARGUMENT_ITEM,
    ARGUMENT_CONNECTION,
    ARGUMENT_MARKER_EVENT,
    ARGUMENT_DOMAIN,
    ARGUMENT_TASK_TYPE,
    ARGUMENT_MODEL,
    ARGUMENT_STREAM,
    ARGUMENT_PHYSICAL_STREAM,
    ARGUMENT_TASK,
    ARGUMENT_BATCH,
    ARGUMENT_CONTEXT,
    ARGUMENT_BYTES,
    ARGUMENT_DIRECTION,
    ARGUMENT_NOTIFY,
    ARGUMENT_ESTIMATE,
    ARGUMENT_SOURCE_RANK,
    ARGUMENT_DESTINATION_RANK,
    ARGUMENT_TRANSPORT,
    ARGUMENT_LINK,
    ARGUMENT_DATA_TYPE,
    ARGUMENT_RANK_COUNT,
    ARGUMENT_ALGORITHM,
    ARGUMENT_ELEMENTS,
    ARGUMENT_RELAY,
    ARGUMENT_RETRY,
    ARGUMENT_ITERATION,
    ARGUMENT_MHZ,
    ARGUMENT_COUNT
};

enum process_role { PROCESS_OTHER, PROCESS_FRAMEWORK, PROCESS_COMMUNICATION };

struct trace_process {
    enum process_role role;
    uint32_t device;
};

/* One end of an arrow from a launch to its work. */
struct arrow_end {
    uint64_t id;
    int64_t time;
    uint32_t process, thread;
};

struct arrow_ends {
    struct arrow_end *items;
    size_t count, capacity;
};

/* An event that only its process can explain. */
struct plain_span {
    int64_t start, end;
    uint32_t process, pid, thread;
    string_id name;
};

/*
 * A process's name and label may come anywhere in the file. Until its end, the rows of the device's tables hold the
 * number of their process in place of the device.
 */
struct trace_reader {
    const struct capture *capture;
    struct profile *profile;
    uint32_t file_device;
    struct tally tally;
    struct byte_map texts; /* string ids, by their spelling in JSON */
    struct buffer scratch;
    struct key_map argument_keys, process_numbers, lane_names;
    struct byte_map apis;
    struct trace_process *processes;
    size_t process_capacity;
    struct arrow_ends arrow_starts, arrow_tips;
    struct plain_span *plain_spans;
    size_t plain_count, plain_capacity;

    /* The current event. */
    struct json_event event;
    int64_t start, end;
    uint32_t thread;
    uint64_t present; /* a bit for each of the arguments */
    struct text_span arguments[ARGUMENT_COUNT];
};

static inline bool has_argument(const struct trace_reader *reader, enum trace_argument argument)
{
    return reader->present >> argument & 1;
}

static inline int64_t argument_integer(const struct trace_reader *reader, enum trace_argument argument,
                                       int64_t otherwise)
{
    return has_argument(reader, argument) ? json_fixed_point(reader->arguments[argument], 0, otherwise) : otherwise;
}

static inline uint32_t argument_id(const struct trace_reader *reader, enum trace_argument argument, uint32_t otherwise)
{
    int64_t id = argument_integer(reader, argument, -1);
    return id < 0 || id > UINT32_MAX ? otherwise : (uint32_t)id;
}

static inline string_id trace_string(struct trace_reader *reader, struct text_span value)
{
    if (value.at == value.end)
        return NO_STRING;
    struct byte_entry *entry = byte_map_at(&reader->texts, value.at, span_length(value));
    if (entry->value == KEY_ABSENT) {
        struct text_span text = json_text(&reader->scratch, value);
        entry->value = strings_add(reader->profile->strings, text.at, span_length(text));
    }
    return entry->value;
}

static inline string_id argument_string(struct trace_reader *reader, enum trace_argument argument)
{
    return has_argument(reader, argument) ? trace_string(reader, reader->arguments[argument]) : NO_STRING;
}

static inline string_id event_name(struct trace_reader *reader)
{
    return trace_string(reader, reader->event.members[EVENT_NAME]);
}

static inline uint32_t event_pid(const struct trace_reader *reader)
{
    return (uint32_t)json_fixed_point(reader->event.members[EVENT_PID], 0, 0);
}

/* A key for what begins then on a thread or a lane. */
static inline uint64_t moment_of(uint64_t thread, int64_t time)
{
    return hash_mix(thread, (uint64_t)time);
}

/* Each takes the current event, which is a span, if it is of that side. */
bool take_host_span(struct trace_reader *reader);
bool take_device_span(struct trace_reader *reader, uint32_t process);
/* Each takes the plain spans of its side, and puts its tables in order. The host's comes first. */
void finish_host_side(struct trace_reader *reader);
void finish_device_side(struct trace_reader *reader);

#endif
