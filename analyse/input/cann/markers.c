/* msproftx: users' marks and ranges. An mstx message may be spread over several records. */
#include "analyse/input/cann/host_names.h"
#include "analyse/model/sort.h"

#define MESSAGE_OFFSET 100
#define MESSAGE_BYTES 156

struct segment {
    const char *text;
    uint32_t length;
    uint16_t number;
};

struct markers {
    struct profile *profile;
    struct names names;
    struct arena texts;
    struct segment *segments; /* row for row with the table, until they are joined */
    size_t capacity;
};

static void read_marker(struct markers *markers, struct reader *reader)
{
    struct profile *profile = markers->profile;
    struct record record = reader->record;
    struct marker_row marker = {.start = reader_host_time(reader, 64),
                                .end = reader_host_time(reader, 72),
                                .pid = record_u32(record, 36),
                                .thread = record_u32(record, 40),
                                .event = record_u32(record, 48),
                                .connection = NO_INTEGER,
                                .is_legacy = !record_u16(record, 24),
                                .category = NO_ID};
    if (marker.start < profile->facts->start) {
        reader_skip(reader);
        return;
    }
    marker.end = MAX(marker.start, marker.end);
    if (!reader_accepts_time(reader, record_u64(record, 64), marker.end))
        return;
    if (marker.is_legacy) {
        marker.category = record_u32(record, 44);
        marker.payload_type = (int32_t)record_u32(record, 52);
        marker.payload = record_i64(record, 56);
        marker.message_type = (int32_t)record_u32(record, 96);
    } else {
        marker.connection = marker_connection(record_u64(record, 80));
        marker.domain = name_of_hash(&markers->names, record_u64(record, 88));
    }
    row_id row = marker_add(profile->marker, marker);
    const char *text = (const char *)record.bytes + MESSAGE_OFFSET;
    size_t length = strnlen(text, MESSAGE_BYTES);
    markers->segments =
        memory_grow(profile->memory, markers->segments, &markers->capacity, (size_t)row + 1, sizeof(struct segment));
    markers->segments[row] =
        (struct segment){arena_copy(&markers->texts, text, length), (uint32_t)length, record_u16(record, 26)};
}

static uint64_t by_segment(const void *context, row_id row)
{
    return ((const struct segment *)context)[row].number;
}

/* The bytes are joined before they are checked, because a character may straddle two segments. */
static void join_segments(struct markers *markers)
{
    struct profile *profile = markers->profile;
    struct marker_table *table = profile->marker;
    row_id *order = rows_by_integer(profile->memory, table->connection, table->count);
    sort_ties(profile->memory, order, table->count, table->connection, by_segment, markers->segments);
    struct buffer message = {.memory = profile->memory};
    size_t kept = 0;
    for (size_t next = 0; next < table->count;) {
        row_id head = order[next];
        message.length = 0;
        do {
            buffer_add(&message, markers->segments[order[next]].text, markers->segments[order[next]].length);
        } while (++next < table->count && !table->is_legacy[head] &&
                 table->connection[order[next]] == table->connection[head]);
        table->message[head] = strings_add(profile->strings, buffer_text(&message), message.length);
        order[kept++] = head;
    }
    sort_rows_by_integer(profile->memory, order, kept, table->start);
    table_select(&table->any, order, kept);
    buffer_free(&message);
    memory_free(profile->memory, order);
}

void decode_markers(const struct capture *capture, struct profile *profile)
{
    struct markers markers = {profile, names_for(profile), {.memory = profile->memory}, NULL, 0};
    struct reader reader = reader_open(capture, "additional.msproftx", &ADDITIONAL_FRAMING);
    while (reader_next(&reader))
        read_marker(&markers, &reader);
    reader_close(&reader);
    if (markers.segments)
        join_segments(&markers);
    names_free(&markers.names);
    arena_free(&markers.texts);
    memory_free(profile->memory, markers.segments);
}
