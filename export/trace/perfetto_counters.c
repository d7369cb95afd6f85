/* Counters in Perfetto's protobuf. Each argument of an event is a track of its process, named as from JSON. */
#include "export/trace/perfetto.h"
#include "export/trace/perfetto_members.h"

#define DRAINED_AT ((size_t)1 << 20)

struct counter_writer {
    struct timeline *timeline;
    struct byte_map tracks; /* by process and name */
    struct buffer key, out;
};

static uint64_t track_of(struct counter_writer *writer, uint32_t pid, const struct member *name, int64_t name_bits,
                         const char *argument)
{
    struct buffer *key = &writer->key, *out = &writer->out;
    key->length = 0;
    buffer_add(key, &pid, sizeof pid);
    member_add_text(key, name, name_bits);
    buffer_add_text(key, " ");
    buffer_add_text(key, argument);
    struct byte_entry *track = byte_map_at(&writer->tracks, key->bytes, key->length);
    bool is_new = track->value == KEY_ABSENT;
    if (is_new)
        track->value = writer->timeline->counter_tracks++;
    uint64_t uuid = uuid_of_number(track->value) + 1;
    if (is_new) {
        size_t packet = protobuf_open(out, TRACE_PACKET), descriptor = protobuf_open(out, PACKET_TRACK);
        protobuf_varint(out, TRACK_UUID, uuid);
        protobuf_varint(out, TRACK_PARENT, uuid_of_number(pid));
        protobuf_text(out, TRACK_NAME, track->key + sizeof pid);
        protobuf_close(out, protobuf_open(out, TRACK_COUNTER));
        protobuf_close(out, descriptor);
        protobuf_close(out, packet);
    }
    return uuid;
}

static void add_value(struct buffer *out, uint64_t track, int64_t time, const struct member *member, int64_t bits)
{
    struct open_event event = event_open(out, TYPE_COUNTER, time);
    protobuf_varint(out, EVENT_TRACK, track);
    if (member_is_real(member))
        protobuf_double(out, EVENT_REAL, member_real(member, bits));
    else
        protobuf_varint(out, EVENT_INTEGER, (uint64_t)bits);
    event_close(out, event);
}

static bool write_series(struct counter_writer *writer, const struct layout *layout, const struct series *series,
                         struct error *error)
{
    size_t member_count;
    struct member *members = members_bind(layout->tracks.profile, series, &member_count);
    bool written = true;
    for (size_t first = 0; written && first < series->count; first += BATCH_ROWS) {
        row_id rows[BATCH_ROWS];
        size_t count = members_fetch(layout, series, first, members, member_count, rows);
        for (size_t i = 0; i < count; i++) {
            row_id mark = series->first + rows[i];
            uint32_t pid = layout->tracks.pids[layout->track[mark]];
            for (const struct member *member = members + 1; member < members + member_count; member++)
                if (member->batch[i] != NO_INTEGER)
                    add_value(&writer->out, track_of(writer, pid, members, members->batch[i], member->cell->name),
                              layout->time[mark], member, member->batch[i]);
        }
        written = writer->out.length < DRAINED_AT || sink_drain(writer->timeline->sink, &writer->out, error);
    }
    memory_free(writer->out.memory, members);
    return written;
}

bool perfetto_write_counters(struct timeline *timeline, const struct layout *layout, struct error *error)
{
    struct memory *memory = layout->tracks.profile->memory;
    struct counter_writer writer = {timeline, byte_map_empty(memory), {.memory = memory}, {.memory = memory}};
    bool written = true;
    for (size_t i = 0; written && i < layout->series_count; i++)
        written = layout->series[i].event->phase != 'C' || write_series(&writer, layout, &layout->series[i], error);
    written = written && sink_drain(timeline->sink, &writer.out, error);
    byte_map_free(&writer.tracks);
    buffer_free(&writer.key);
    buffer_free(&writer.out);
    return written;
}
