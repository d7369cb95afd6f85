/* The field numbers of Perfetto's trace.proto that we write, and the packets that slices and counters share. */
#ifndef EXPORT_TRACE_PERFETTO_H
#define EXPORT_TRACE_PERFETTO_H

#include "export/trace/protobuf.h"
#include "export/trace/timeline_format.h"

enum { TRACE_PACKET = 1 };
enum {
    PACKET_CHROME_EVENTS = 5,
    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE = 10,
    PACKET_EVENT = 11,
    PACKET_INTERNED = 12,
    PACKET_FLAGS = 13,
    PACKET_DEFAULTS = 59,
    PACKET_TRACK = 60,
};
enum { FLAG_STATE_CLEARED = 1, ONLY_SEQUENCE = 1 };
enum { DEFAULTS_OF_EVENTS = 11, DEFAULT_TRACK = 11 };
enum { TRACK_UUID = 1, TRACK_NAME = 2, TRACK_PROCESS = 3, TRACK_THREAD = 4, TRACK_PARENT = 5, TRACK_COUNTER = 8 };
enum { DESCRIPTOR_PID = 1, DESCRIPTOR_TID = 2, DESCRIPTOR_THREAD_NAME = 5, DESCRIPTOR_PROCESS_NAME = 6 };
enum {
    EVENT_CATEGORY = 3,
    EVENT_ARGUMENT = 4,
    EVENT_TYPE = 9,
    EVENT_NAME = 10,
    EVENT_TRACK = 11,
    EVENT_INTEGER = 30,
    EVENT_REAL = 44,
    EVENT_FLOW = 47,
    EVENT_ENDS_FLOW = 48,
};
enum event_type { TYPE_BEGIN = 1, TYPE_END = 2, TYPE_COUNTER = 4 };
enum {
    ARGUMENT_KEY = 1,
    ARGUMENT_UNSIGNED = 3,
    ARGUMENT_INTEGER = 4,
    ARGUMENT_REAL = 5,
    ARGUMENT_OWN_KEY = 10,
    ARGUMENT_TEXT = 17
};
enum { INTERNED_CATEGORY = 1, INTERNED_NAME = 2, INTERNED_KEY = 3, INTERNED_TEXT = 29 };
enum { ENTRY_ID = 1, ENTRY_TEXT = 2 };
enum { CHROME_METADATA = 2, METADATA_NAME = 1, METADATA_TEXT = 2 };

/* Processes and threads have the even ids, and counters the odd ones. */
static inline uint64_t uuid_of_number(uint32_t number)
{
    return 2 * (uint64_t)number;
}

/* Where the two messages start that hold an event's further fields. */
struct open_event {
    size_t packet, event;
};

static inline struct open_event event_open(struct buffer *out, enum event_type type, int64_t time)
{
    size_t packet = protobuf_open(out, TRACE_PACKET);
    protobuf_varint(out, PACKET_TIMESTAMP, (uint64_t)time);
    protobuf_varint(out, PACKET_SEQUENCE, ONLY_SEQUENCE);
    size_t event = protobuf_open(out, PACKET_EVENT);
    protobuf_varint(out, EVENT_TYPE, type);
    return (struct open_event){packet, event};
}

static inline void event_close(struct buffer *out, struct open_event open)
{
    protobuf_close(out, open.event);
    protobuf_close(out, open.packet);
}

bool perfetto_write_slices(struct timeline *timeline, const struct layout *layout, struct error *error);
bool perfetto_write_counters(struct timeline *timeline, const struct layout *layout, struct error *error);

#endif
