/*
 * Reads the records of one raw kind, from every stream of that kind in turn, through a window filled by pread.
 *
 *     struct reader reader = reader_open(capture, "compact.task_track", &FRAMING);
 *     while (reader_next(&reader))
 *         use reader.record, or call reader_skip or reader_reject;
 *     reader_close(&reader);
 *
 * Damage never ends the reading: it raises a counter, and where the framing has a magic number the reader finds the
 * next record. Closing adds the tally to the capture's diagnostics.
 */
#ifndef CAPTURE_READER_H
#define CAPTURE_READER_H

#include "analyse/base/record.h"
#include "analyse/capture/capture.h"

#define LONGEST_RECORD (64 * MIB)

struct framing {
    size_t size;          /* of a record, or of its head if it has a length; 0 for lines, given without their end */
    size_t length_offset; /* of a u32 that counts the bytes behind the head; 0 if there is none */
    uint16_t magic;       /* 0 if there is none */
    size_t magic_offset;
};

struct reader {
    struct record record;            /* valid until the next call */
    const struct raw_stream *stream; /* that it came from */

    const struct capture *capture;
    const char *kind;
    struct framing framing;
    uint8_t *window;
    size_t position, filled, capacity;
    size_t next_stream, next_slice;
    const struct raw_slice *slice;
    int file;
    uint64_t file_offset, records;
    struct tally tally;
};

struct reader reader_open(const struct capture *capture, const char *kind, const struct framing *framing);
void reader_close(struct reader *reader);

bool reader_next_slowly(struct reader *reader);

static inline bool reader_next(struct reader *reader)
{
    struct record rest = {reader->window + reader->position, reader->filled - reader->position};
    const struct framing *framing = &reader->framing;
    size_t size = framing->size + (framing->length_offset ? record_u32(rest, framing->length_offset) : 0);
    if (!framing->size || size > rest.size ||
        (framing->magic && record_u16(rest, framing->magic_offset) != framing->magic))
        return reader_next_slowly(reader);
    reader->record = (struct record){rest.bytes, size};
    reader->position += size;
    reader->records++;
    return true;
}

/* The current record is valid, and of no use. */
static inline void reader_skip(struct reader *reader)
{
    reader->tally.skipped++;
}

/* The current record cannot be right. */
void reader_reject(struct reader *reader);

/* How many records of fixed size there can be, or of at least `typical_size` otherwise. */
size_t reader_estimate(const struct reader *reader, size_t typical_size);

static inline uint32_t reader_device(const struct reader *reader)
{
    return reader->stream->folder->device;
}

/* A u64 stamp in the current record, by the clocks of the folder that it lies in. */
static inline int64_t reader_host_time(const struct reader *reader, size_t offset)
{
    return clock_time(&reader->stream->folder->host_clock, record_u64(reader->record, offset));
}

static inline int64_t reader_device_time(const struct reader *reader, size_t offset)
{
    return clock_time(&reader->stream->folder->device_clock, record_u64(reader->record, offset));
}

#endif
