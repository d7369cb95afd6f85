#include "analyse/capture/reader.h"

#define UNKNOWN_MARK 0x10000
/* How much of a stream's head must lack an optional magic number for the stream to count as having none. */
#define PROBED_BYTES (8 * KIB)

struct reader reader_open(const struct capture *capture, const char *kind, const struct framing *framing)
{
    return (struct reader){.capture = capture,
                           .kind = kind,
                           .framing = *framing,
                           .buffer = read_buffer_create(capture, capture_bytes_of(capture, kind))};
}

void reader_close(struct reader *reader)
{
    reader->tally.bytes = reader->buffer.bytes_read;
    reader->tally.used = reader->records - reader->tally.skipped - reader->tally.rejected;
    read_buffer_free(&reader->buffer);
    if (reader->stream)
        problems_tally(reader->capture->problem_log, reader->kind, reader->tally);
}

/* The position lies behind the current record, and perhaps in the next slice. */
static void raise_for_record(const struct reader *reader, enum problem problem)
{
    struct read_buffer at_record = reader->buffer;
    at_record.position = (size_t)(reader->record.bytes - at_record.bytes);
    read_buffer_raise(&at_record, problem, 1);
}

void reader_reject(struct reader *reader)
{
    const struct framing *framing = &reader->framing;
    reader->tally.rejected++;
    reader->losses++;
    raise_for_record(reader, PROBLEM_invalid_record);
    /* Its length may be wrong too, and hide whole records. */
    if (framing->length_offset && framing->recognise && !framing->recognise(reader->record))
        reader->buffer.position = (size_t)(reader->record.bytes - reader->buffer.bytes) + 1;
}

void reader_quarantine(struct reader *reader, bool has_stamp)
{
    if (has_stamp) {
        reader_reject(reader);
    } else {
        reader_skip(reader);
        raise_for_record(reader, PROBLEM_unstamped_record);
    }
}

size_t reader_estimate(const struct reader *reader, size_t typical_size)
{
    return capture_bytes_of(reader->capture, reader->kind) / MAX(reader->framing.size, typical_size);
}

static bool take(struct reader *reader, size_t size, size_t separator)
{
    reader->record = record_part(read_buffer_rest(&reader->buffer), 0, size);
    reader->buffer.position += size + separator;
    reader->records++;
    return true;
}

/* Passes over bytes that the buffer holds. Returns false, as no record was taken. */
static bool lose(struct reader *reader, size_t bytes, enum problem problem)
{
    bool is_record = problem == PROBLEM_cut_record;
    read_buffer_raise(&reader->buffer, problem, is_record ? 1 : bytes);
    reader->buffer.position += bytes;
    reader->records += is_record;
    reader->tally.rejected += is_record;
    reader->losses++;
    return false;
}

static bool take_line(struct reader *reader)
{
    struct read_buffer *buffer = &reader->buffer;
    size_t searched = 0;
    do {
        struct record rest = read_buffer_rest(buffer);
        const uint8_t *end = memchr(rest.bytes + searched, '\n', rest.size - searched);
        if (end)
            return take(reader, (size_t)(end - rest.bytes), 1);
        searched = rest.size;
        if (searched > LONGEST_RECORD)
            return lose(reader, searched, PROBLEM_unreadable_bytes);
    } while (read_buffer_fill(buffer, searched + 1));
    const struct raw_slice *slice = buffer->slice;
    bool is_last = slice + 1 == reader->stream->slices + reader->stream->slice_count;
    if (!is_last || slice_is_short(slice) || (reader->framing.ends_every_line && !slice->closed_size))
        return lose(reader, searched, PROBLEM_cut_record);
    return take(reader, searched, 0);
}

/* Offsets count from the buffer's position. */

static size_t stated_size_at(struct reader *reader, size_t offset)
{
    const struct framing *framing = &reader->framing;
    if (!framing->length_offset || !read_buffer_fill(&reader->buffer, offset + framing->size))
        return framing->size;
    return framing->size + record_u32(read_buffer_rest(&reader->buffer), offset + framing->length_offset);
}

/* 0 unless the whole record is there. */
static size_t size_at(struct reader *reader, size_t offset)
{
    size_t size = stated_size_at(reader, offset);
    return size <= LONGEST_RECORD && read_buffer_fill(&reader->buffer, offset + size) ? size : 0;
}

/* UNKNOWN_MARK if the part ends before it. */
static uint32_t mark_at(struct reader *reader, size_t offset)
{
    offset += reader->framing.magic_offset;
    return read_buffer_fill(&reader->buffer, offset + 2) ? record_u16(read_buffer_rest(&reader->buffer), offset)
                                                         : UNKNOWN_MARK;
}

static bool has_mark_at(struct reader *reader, size_t offset)
{
    return reader->mark != UNKNOWN_MARK && mark_at(reader, offset) == reader->mark;
}

static bool is_recognised_at(struct reader *reader, size_t offset)
{
    if (!reader->framing.recognise)
        return has_mark_at(reader, offset) && size_at(reader, offset);
    size_t size = size_at(reader, offset);
    return size && reader->framing.recognise(record_part(read_buffer_rest(&reader->buffer), offset, size));
}

static bool is_record_or_end_at(struct reader *reader, size_t offset)
{
    return mark_at(reader, offset) == UNKNOWN_MARK || has_mark_at(reader, offset) || is_recognised_at(reader, offset);
}

/* Amid damage a mark can be chance, so the next record must confirm it. Lengths that add up need no witness. */
static bool is_confirmed_at(struct reader *reader, size_t offset)
{
    if ((reader->mark != UNKNOWN_MARK && !has_mark_at(reader, offset)) || !is_recognised_at(reader, offset))
        return false;
    return (reader->framing.recognise && reader->framing.length_offset) ||
           is_record_or_end_at(reader, offset + size_at(reader, offset));
}

/* Passes over bytes up to the next record, or the end of the part. */
static bool resynchronise(struct reader *reader)
{
    struct read_buffer *buffer = &reader->buffer;
    size_t stated = stated_size_at(reader, 0), skipped = 1, dropped = 0;
    bool has_head = reader->mark == UNKNOWN_MARK || mark_at(reader, 0) == UNKNOWN_MARK || has_mark_at(reader, 0);
    for (; read_buffer_fill(buffer, skipped + 1) && !is_confirmed_at(reader, skipped); skipped++) {
        /* Bytes that were overwritten leave the records behind them in their places. */
        if (!reader->framing.length_offset && (dropped + skipped) % stated == 0 && has_mark_at(reader, skipped) &&
            is_recognised_at(reader, skipped))
            break;
        if (skipped > MIB) {
            lose(reader, skipped, PROBLEM_unreadable_bytes);
            dropped += skipped;
            skipped = 0;
        }
    }
    bool is_cut = has_head && !dropped && skipped < stated && stated <= LONGEST_RECORD;
    return lose(reader, skipped, is_cut ? PROBLEM_cut_record : PROBLEM_unreadable_bytes);
}

static bool take_checked(struct reader *reader)
{
    bool is_recognised = is_recognised_at(reader, 0);
    size_t size = is_recognised || has_mark_at(reader, 0) ? size_at(reader, 0) : 0;
    if (!size)
        return resynchronise(reader);
    if (reader->mark == UNKNOWN_MARK || mark_at(reader, 0) == mark_at(reader, size))
        reader->mark = mark_at(reader, 0);
    if (is_record_or_end_at(reader, size))
        return take(reader, size, 0);
    if (!is_recognised)
        return resynchronise(reader);
    /* Damage follows. If the next record starts within this one, this one lost its tail. */
    for (size_t inside = 1; inside < size; inside++)
        if (is_confirmed_at(reader, inside))
            return lose(reader, inside, PROBLEM_cut_record);
    return take(reader, size, 0);
}

static bool take_record(struct reader *reader)
{
    if (!reader->framing.size)
        return take_line(reader);
    if (reader->is_checked)
        return take_checked(reader);
    size_t size = size_at(reader, 0);
    return size ? take(reader, size, 0) : lose(reader, read_buffer_rest(&reader->buffer).size, PROBLEM_cut_record);
}

static bool shows_magic(const struct reader *reader)
{
    const struct framing *framing = &reader->framing;
    uint8_t bytes[PROBED_BYTES];
    struct record head = slice_head(reader->stream->slices, bytes, sizeof bytes);
    for (size_t offset = framing->magic_offset; offset < head.size; offset++)
        if (record_u16(head, offset) == framing->magic &&
            (offset == framing->magic_offset || record_u16(head, offset + framing->size) == framing->magic))
            return true;
    return false;
}

static bool open_next_stream(struct reader *reader)
{
    const struct capture *capture = reader->capture;
    const struct framing *framing = &reader->framing;
    while (reader->next_stream < capture->stream_count) {
        const struct raw_stream *stream = &capture->streams[reader->next_stream++];
        if (!text_equal(stream->kind, reader->kind))
            continue;
        reader->stream = stream;
        reader->mark = framing->magic ? framing->magic : UNKNOWN_MARK;
        reader->is_checked =
            framing->recognise || (framing->magic && (!framing->may_lack_magic || shows_magic(reader)));
        /* A device's records may straddle two slices; the host's never do. */
        size_t fixed_size = framing->length_offset ? 0 : framing->size;
        read_buffer_show(&reader->buffer, stream, reader->is_checked ? 0 : fixed_size,
                         fixed_size && stream->folder && !stream->folder->is_device);
        return true;
    }
    return false;
}

bool reader_next_slowly(struct reader *reader)
{
    for (;;) {
        if (read_buffer_fill(&reader->buffer, 1)) {
            if (take_record(reader))
                return true;
        } else if (read_buffer_next_part(&reader->buffer)) {
            reader->losses += reader->buffer.follows_loss;
        } else if (!open_next_stream(reader)) {
            return false;
        }
    }
}
