/* The timeline in Perfetto's protobuf: its tracks and metadata. */
#include "export/trace/perfetto.h"

static void announce(struct buffer *out, uint32_t pid, uint32_t tid, const struct string *name)
{
    size_t packet = protobuf_open(out, TRACE_PACKET), track = protobuf_open(out, PACKET_TRACK);
    protobuf_varint(out, TRACK_UUID, uuid_of_number(tid));
    size_t descriptor = protobuf_open(out, pid == tid ? TRACK_PROCESS : TRACK_THREAD);
    protobuf_varint(out, DESCRIPTOR_PID, pid);
    if (pid != tid)
        protobuf_varint(out, DESCRIPTOR_TID, tid);
    protobuf_text(out, pid == tid ? DESCRIPTOR_PROCESS_NAME : DESCRIPTOR_THREAD_NAME, name->text[SPELL_PLAIN]);
    protobuf_close(out, descriptor);
    protobuf_close(out, track);
    protobuf_close(out, packet);
}

static bool write_layout(struct timeline *timeline, const struct layout *layout, const struct buffer *names,
                         struct error *error)
{
    return sink_write(timeline->sink, names->bytes, names->length, error) &&
           perfetto_write_slices(timeline, layout, error) && perfetto_write_counters(timeline, layout, error);
}

static void add_closing(struct buffer *out, const char *about)
{
    size_t packet = protobuf_open(out, TRACE_PACKET), events = protobuf_open(out, PACKET_CHROME_EVENTS);
    size_t metadata = protobuf_open(out, CHROME_METADATA);
    protobuf_text(out, METADATA_NAME, "npuprof");
    protobuf_text(out, METADATA_TEXT, about);
    protobuf_close(out, metadata);
    protobuf_close(out, events);
    protobuf_close(out, packet);
}

const struct timeline_format TIMELINE_PROTOBUF = {announce, write_layout, add_closing};
