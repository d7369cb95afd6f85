#include "analyse/capture/reader.h"

#include <errno.h>
#include <unistd.h>

#define WINDOW_BYTES (128 * KIB)

struct reader reader_open(const struct capture *capture, const char *kind, const struct framing *framing)
{
    size_t capacity = MIN(capture_bytes_of(capture, kind), WINDOW_BYTES) + 1;
    return (struct reader){.capture = capture,
                           .kind = kind,
                           .framing = *framing,
                           .window = memory_alloc_resident(capture->memory, capacity),
                           .capacity = capacity,
                           .file = -1};
}

static void close_slice(struct reader *reader)
{
    if (reader->file >= 0)
        close(reader->file);
    reader->file = -1;
}

void reader_close(struct reader *reader)
{
    close_slice(reader);
    memory_free(reader->capture->memory, reader->window);
    reader->tally.used = reader->records - reader->tally.skipped - reader->tally.rejected;
    if (reader->stream)
        diagnostics_tally(reader->capture->diagnostics, reader->kind, reader->tally);
}

static void raise_here(const struct reader *reader, enum problem problem, uint64_t count)
{
    diagnostics_raise(reader->capture->diagnostics, problem, count, reader->slice->path);
}

void reader_reject(struct reader *reader)
{
    reader->tally.rejected++;
    raise_here(reader, PROBLEM_invalid_record, 1);
}

size_t reader_estimate(const struct reader *reader, size_t typical_size)
{
    return capture_bytes_of(reader->capture, reader->kind) / MAX(reader->framing.size, typical_size);
}

static size_t available(const struct reader *reader)
{
    return reader->filled - reader->position;
}

static struct record rest_of(const struct reader *reader)
{
    return (struct record){reader->window + reader->position, available(reader)};
}

/* Adds bytes of the open slice to the window. Returns false at its end. */
static bool read_more(struct reader *reader)
{
    if (reader->file < 0 || reader->file_offset >= reader->slice->size)
        return false;
    memmove(reader->window, reader->window + reader->position, available(reader));
    reader->filled -= reader->position;
    reader->position = 0;
    if (reader->filled == reader->capacity) {
        reader->capacity *= 2;
        reader->window = memory_resize(reader->capture->memory, reader->window, reader->capacity, 1);
    }
    size_t wanted = MIN(reader->capacity - reader->filled, reader->slice->size - reader->file_offset);
    ssize_t length;
    do
        length = pread(reader->file, reader->window + reader->filled, wanted, (off_t)reader->file_offset);
    while (length < 0 && errno == EINTR);
    if (length <= 0) {
        raise_here(reader, PROBLEM_unreadable_file, 1);
        close_slice(reader);
        return false;
    }
    reader->filled += (size_t)length;
    reader->file_offset += (uint64_t)length;
    reader->tally.bytes += (uint64_t)length;
    return true;
}

static void drop_cut_record(struct reader *reader)
{
    if (!available(reader))
        return;
    raise_here(reader, PROBLEM_cut_record, 1);
    reader->records++;
    reader->tally.rejected++;
    reader->position = reader->filled;
}

/* Without a magic number, records behind a gap can only be counted back from the end of the stream. */
static uint64_t bytes_before_first_record(const struct reader *reader)
{
    const struct framing *framing = &reader->framing;
    if (!framing->size || framing->length_offset || framing->magic || !reader->stream->folder ||
        !reader->stream->folder->is_device)
        return 0;
    uint64_t bytes = 0;
    for (const struct raw_slice *slice = reader->slice; slice < reader->stream->slices + reader->stream->slice_count;
         slice++)
        bytes += slice->size;
    return bytes % framing->size;
}

/* A device's records may straddle two slices; the host's never do. */
static bool open_next_slice(struct reader *reader)
{
    const struct raw_stream *stream = reader->stream;
    if (!stream || reader->next_slice == stream->slice_count)
        return false;
    const struct raw_slice *next = &stream->slices[reader->next_slice];
    uint64_t expected = reader->next_slice ? next[-1].number + 1 : 0;
    uint64_t missing = next->number > expected ? next->number - expected : 0;
    bool on_host = stream->folder && !stream->folder->is_device;
    if (missing || reader->file < 0 || (on_host && reader->framing.size && !reader->framing.length_offset))
        drop_cut_record(reader);
    close_slice(reader);
    reader->next_slice++;
    reader->slice = next;
    raise_here(reader, PROBLEM_missing_slice, missing);
    reader->file_offset = missing ? bytes_before_first_record(reader) : 0;
    struct error error;
    reader->file = open_regular(next->path, &error);
    if (reader->file < 0)
        raise_here(reader, PROBLEM_unreadable_file, 1);
    return true;
}

static bool open_next_stream(struct reader *reader)
{
    const struct capture *capture = reader->capture;
    close_slice(reader);
    while (reader->next_stream < capture->stream_count) {
        const struct raw_stream *stream = &capture->streams[reader->next_stream++];
        if (text_equal(stream->kind, reader->kind)) {
            reader->stream = stream;
            reader->next_slice = 0;
            return true;
        }
    }
    return false;
}

static bool has_magic_at(const struct reader *reader, size_t offset)
{
    return record_u16(rest_of(reader), offset + reader->framing.magic_offset) == reader->framing.magic;
}

/* Passes over bytes until a magic number that the next record's confirms, as far as the window shows. */
static void resynchronise(struct reader *reader)
{
    size_t size = reader->framing.size, skipped = 1;
    for (; skipped + size <= available(reader); skipped++) {
        bool cannot_confirm = reader->framing.length_offset || skipped + 2 * size > available(reader);
        if (has_magic_at(reader, skipped) && (cannot_confirm || has_magic_at(reader, skipped + size)))
            break;
    }
    raise_here(reader, PROBLEM_unreadable_bytes, skipped);
    reader->position += skipped;
}

static bool take(struct reader *reader, size_t size, size_t separator)
{
    reader->record = record_part(rest_of(reader), 0, size);
    reader->position += size + separator;
    reader->records++;
    return true;
}

static void abandon_slice(struct reader *reader)
{
    raise_here(reader, PROBLEM_unreadable_bytes, available(reader) + reader->slice->size - reader->file_offset);
    reader->position = reader->filled;
    close_slice(reader);
}

/* Returns false if the window holds no whole record. */
static bool take_from_window(struct reader *reader)
{
    const struct framing *framing = &reader->framing;
    if (!framing->size) {
        const uint8_t *end = memchr(rest_of(reader).bytes, '\n', available(reader));
        if (!end && available(reader) > LONGEST_RECORD)
            abandon_slice(reader);
        return end && take(reader, (size_t)(end - rest_of(reader).bytes), 1);
    }
    while (available(reader) >= framing->size) {
        size_t size =
            framing->size + (framing->length_offset ? record_u32(rest_of(reader), framing->length_offset) : 0);
        if (size <= LONGEST_RECORD && (!framing->magic || has_magic_at(reader, 0)))
            return size <= available(reader) && take(reader, size, 0);
        if (framing->magic)
            resynchronise(reader);
        else
            abandon_slice(reader);
    }
    return false;
}

bool reader_next_slowly(struct reader *reader)
{
    while (!take_from_window(reader)) {
        if (read_more(reader) || open_next_slice(reader))
            continue;
        if (!reader->framing.size && available(reader))
            return take(reader, available(reader), 0);
        drop_cut_record(reader);
        if (!open_next_stream(reader))
            return false;
    }
    return true;
}
