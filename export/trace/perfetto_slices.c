/*
 * Slices and arrows in Perfetto's protobuf.
 *
 * A slice is two events there, and an end closes whatever is open on its track. Perfetto sorts events by time and keeps
 * the file's order among equals. So all of a rank's ends are written before its begins, and no sort is needed here:
 * with A from 1 to 2 and B from 2 to 3, the file may hold "end 3, end 2, B 2, A 1", and is read as "A, end, B, end".
 * Only a slice without length has its end right behind its begin.
 *
 * Each chunk clears the interned strings and names its own, so that chunks are made in parallel and always alike.
 */
#include "analyse/model/sort.h"
#include "export/trace/perfetto.h"
#include "export/trace/perfetto_members.h"

#define ROWS_A_CHUNK ((size_t)256 * BATCH_ROWS)

struct slice_writer {
    const struct layout *layout;
    const struct series *series;
    enum event_type type;
    /* The ends of the arrows. The key is that of event_key, or one more where the arrow arrives; the row is the arrow.
     */
    struct sort_item *flows;
    uint64_t first_flow_id;
};

struct chunk {
    const struct slice_writer *writer;
    const struct sort_item *next_flow;
    struct buffer *out, interned;
    uint32_t default_tid;
    struct key_map *ids; /* for each member, of its texts */
    uint32_t names, texts;
};

static uint64_t event_key(enum event_type type, row_id mark)
{
    return key_of_pair(type == TYPE_END, mark) << 1;
}

/* An arrow must leave before it arrives, so it arrives at the end of a slice that does not begin later. */
static struct sort_item *list_flows(const struct layout *layout)
{
    struct memory *memory = layout->tracks.profile->memory;
    struct sort_item *flows = ALLOCATE(memory, struct sort_item, 2 * layout->arrow_count + 1);
    for (size_t i = 0; i < layout->arrow_count; i++) {
        struct arrow arrow = layout->arrows[i];
        bool is_at_end = layout->time[arrow.to] <= layout->time[arrow.from] && layout->duration[arrow.to];
        flows[2 * i] = (struct sort_item){event_key(TYPE_BEGIN, arrow.from), (row_id)i};
        flows[2 * i + 1] = (struct sort_item){event_key(is_at_end ? TYPE_END : TYPE_BEGIN, arrow.to) + 1, (row_id)i};
    }
    sort_items(memory, flows, 2 * layout->arrow_count);
    flows[2 * layout->arrow_count].key = UINT64_MAX;
    return flows;
}

static const struct sort_item *first_flow_from(const struct slice_writer *writer, uint64_t key)
{
    return writer->flows + (key ? items_at_most(writer->flows, 2 * writer->layout->arrow_count, key - 1) : 0);
}

static struct open_event open_on_track(struct chunk *chunk, enum event_type type, row_id mark)
{
    const struct layout *layout = chunk->writer->layout;
    uint32_t tid = layout->tracks.tids[layout->track[mark]];
    struct open_event event =
        event_open(chunk->out, type, layout->time[mark] + (type == TYPE_END ? layout->duration[mark] : 0));
    if (tid != chunk->default_tid)
        protobuf_varint(chunk->out, EVENT_TRACK, uuid_of_number(tid));
    for (; (chunk->next_flow->key & ~1ULL) == event_key(type, mark); chunk->next_flow++)
        protobuf_fixed64(chunk->out, chunk->next_flow->key & 1 ? EVENT_ENDS_FLOW : EVENT_FLOW,
                         chunk->writer->first_flow_id + chunk->next_flow->row);
    return event;
}

static void add_constant(struct buffer *interned, unsigned kind, uint32_t id, const char *text)
{
    size_t entry = protobuf_open(interned, kind);
    protobuf_varint(interned, ENTRY_ID, id);
    protobuf_text(interned, ENTRY_TEXT, text);
    protobuf_close(interned, entry);
}

/* Member 0 is the event's name. */
static uint32_t id_of_text(struct chunk *chunk, const struct member *members, size_t member, int64_t bits)
{
    uint32_t *id = key_map_at(&chunk->ids[member], (uint64_t)bits);
    if (*id == KEY_ABSENT) {
        *id = member ? ++chunk->texts : ++chunk->names;
        size_t entry = protobuf_open(&chunk->interned, member ? INTERNED_TEXT : INTERNED_NAME);
        protobuf_varint(&chunk->interned, ENTRY_ID, *id);
        size_t text = protobuf_open(&chunk->interned, ENTRY_TEXT);
        member_add_text(&chunk->interned, &members[member], bits);
        protobuf_close(&chunk->interned, text);
        protobuf_close(&chunk->interned, entry);
    }
    return *id;
}

/* Such a key ends in #, which stands for the number of the row. */
static bool is_numbered(const struct cell *cell)
{
    return ends_with(cell->name, "#");
}

static void add_argument(struct chunk *chunk, row_id mark, const struct member *members, size_t number, int64_t bits)
{
    const struct member *member = &members[number];
    struct buffer *out = chunk->out;
    size_t argument = protobuf_open(out, EVENT_ARGUMENT);
    if (is_numbered(member->cell)) {
        size_t key = protobuf_open(out, ARGUMENT_OWN_KEY);
        buffer_add(out, member->cell->name, strlen(member->cell->name) - 1);
        buffer_add_unsigned(out, mark - chunk->writer->series->first);
        protobuf_close(out, key);
    } else {
        protobuf_varint(out, ARGUMENT_KEY, number);
    }
    if (member->value.type == VALUE_STRING || member->cell->prefix || bits == NO_INTEGER)
        protobuf_varint(out, ARGUMENT_TEXT, id_of_text(chunk, members, number, bits));
    else if (member_is_real(member))
        protobuf_double(out, ARGUMENT_REAL, member_real(member, bits));
    else if (member->value.format == AS_UNSIGNED || member->value.format == AS_HANDLE)
        protobuf_varint(out, ARGUMENT_UNSIGNED, (uint64_t)bits);
    else
        protobuf_varint(out, ARGUMENT_INTEGER, (uint64_t)bits);
    protobuf_close(out, argument);
}

static void add_begin(struct chunk *chunk, row_id mark, const struct member *members, size_t member_count, size_t at)
{
    struct buffer *out = chunk->out;
    struct open_event event = open_on_track(chunk, TYPE_BEGIN, mark);
    protobuf_varint(out, EVENT_NAME, id_of_text(chunk, members, 0, members->batch[at]));
    if (chunk->writer->series->event->category)
        protobuf_varint(out, EVENT_CATEGORY, 1);
    for (size_t i = 1; i < member_count; i++)
        if (members[i].batch[at] != NO_INTEGER || members[i].cell->absent)
            add_argument(chunk, mark, members, i, members[i].batch[at]);
    protobuf_close(out, event.event);
    if (chunk->interned.length) {
        size_t interned = protobuf_open(out, PACKET_INTERNED);
        buffer_add(out, chunk->interned.bytes, chunk->interned.length);
        protobuf_close(out, interned);
        chunk->interned.length = 0;
    }
    protobuf_close(out, event.packet);
    if (!chunk->writer->layout->duration[mark])
        event_close(out, open_on_track(chunk, TYPE_END, mark));
}

/* Most slices of a chunk share the track of its first. */
static void start_afresh(struct chunk *chunk, row_id first_mark)
{
    const struct layout *layout = chunk->writer->layout;
    struct buffer *out = chunk->out;
    chunk->default_tid = layout->tracks.tids[layout->track[first_mark]];
    chunk->next_flow = first_flow_from(chunk->writer, event_key(chunk->writer->type, first_mark));
    size_t packet = protobuf_open(out, TRACE_PACKET);
    protobuf_varint(out, PACKET_SEQUENCE, ONLY_SEQUENCE);
    protobuf_varint(out, PACKET_FLAGS, FLAG_STATE_CLEARED);
    size_t defaults = protobuf_open(out, PACKET_DEFAULTS), of_events = protobuf_open(out, DEFAULTS_OF_EVENTS);
    protobuf_varint(out, DEFAULT_TRACK, uuid_of_number(chunk->default_tid));
    protobuf_close(out, of_events);
    protobuf_close(out, defaults);
    protobuf_close(out, packet);
}

static void format_chunk(void *context, size_t number, struct buffer *out)
{
    const struct slice_writer *writer = context;
    const struct series *series = writer->series;
    size_t member_count;
    struct member *members = members_bind(writer->layout->tracks.profile, series, &member_count);
    struct chunk chunk = {writer, .out = out, .interned = {.memory = out->memory},
                          .ids = ALLOCATE(out->memory, struct key_map, member_count)};
    for (size_t i = 0; i < member_count; i++) {
        chunk.ids[i].memory = out->memory;
        if (i && !is_numbered(members[i].cell))
            add_constant(&chunk.interned, INTERNED_KEY, (uint32_t)i, members[i].cell->name);
    }
    if (series->event->category)
        add_constant(&chunk.interned, INTERNED_CATEGORY, 1, series->event->category);
    size_t end = MIN((number + 1) * ROWS_A_CHUNK, series->count);
    for (size_t first = number * ROWS_A_CHUNK; first < end; first += BATCH_ROWS) {
        row_id rows[BATCH_ROWS];
        size_t count =
            members_fetch(writer->layout, series, first, members, writer->type == TYPE_BEGIN ? member_count : 0, rows);
        for (size_t i = 0; i < count; i++) {
            row_id mark = series->first + rows[i];
            if (!chunk.default_tid)
                start_afresh(&chunk, mark);
            if (writer->type == TYPE_BEGIN)
                add_begin(&chunk, mark, members, member_count, i);
            else if (writer->layout->duration[mark])
                event_close(out, open_on_track(&chunk, TYPE_END, mark));
        }
    }
    for (size_t i = 0; i < member_count; i++)
        key_map_free(&chunk.ids[i]);
    memory_free(out->memory, chunk.ids);
    memory_free(out->memory, members);
    buffer_free(&chunk.interned);
}

static bool write_series(struct timeline *timeline, struct slice_writer *writer, struct error *error)
{
    const struct layout *layout = writer->layout;
    const struct profile *profile = layout->tracks.profile;
    for (size_t i = 0; i < layout->series_count; i++) {
        writer->series = &layout->series[i];
        size_t chunks = (writer->series->count + ROWS_A_CHUNK - 1) / ROWS_A_CHUNK;
        if (writer->series->event->phase == 'X' &&
            !sink_write_chunks(timeline->sink, profile->worker, profile->memory, chunks, format_chunk, writer, error))
            return false;
    }
    return true;
}

bool perfetto_write_slices(struct timeline *timeline, const struct layout *layout, struct error *error)
{
    struct slice_writer writer = {layout, .type = TYPE_END, .flows = list_flows(layout),
                                  .first_flow_id = timeline->arrows + 1};
    bool written = write_series(timeline, &writer, error);
    writer.type = TYPE_BEGIN;
    written = written && write_series(timeline, &writer, error);
    memory_free(layout->tracks.profile->memory, writer.flows);
    return written;
}
