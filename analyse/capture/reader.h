/*
 * Reads the records of one raw kind, from every stream of that kind in turn, through a buffer filled by pread.
 *
 *     struct reader reader = reader_open(capture, "compact.task_track", &FRAMING);
 *     while (reader_next(&reader))
 *         use reader.record, or call reader_skip or reader_reject;
 *     reader_close(&reader);
 *
 * Damage never ends the reading: it raises a counter, and no record is given that is known to be cut or spliced.
 * Where the framing has a magic number or a recogniser, the reader finds the next record behind garbage. Closing adds
 * the tally to the capture's diagnostics.
 */
#ifndef CAPTURE_READER_H
#define CAPTURE_READER_H

#include "analyse/capture/read_buffer.h"

struct framing {
    size_t size;          /* of a record, or of its head if it has a length; 0 for lines, given without their end */
    size_t length_offset; /* of a u32 that counts the bytes behind the head; 0 if there is none */
    uint16_t magic;       /* 0 if there is none */
    size_t magic_offset;  /* with a recogniser: of a u16 that is the same in most records of a file */
    bool may_lack_magic;  /* a stream that does not begin with it is read without checks */
    bool ends_every_line; /* so a last line without its end was cut */
    /* In place of a magic number: whether these bytes are built like a record. Called only around damage. */
    bool (*recognise)(struct record record);
};

struct reader {
    struct record record;            /* valid until the next call */
    const struct raw_stream *stream; /* that it came from */
    uint64_t losses;                 /* grows wherever records may be missing */

    const struct capture *capture;
    const char *kind;
    struct framing framing;
    struct read_buffer buffer;
    size_t next_stream;
    bool is_checked;
    uint32_t mark; /* what this record and the next must have at the magic number's place */
    uint64_t records;
    struct tally tally;
};

struct reader reader_open(const struct capture *capture, const char *kind, const struct framing *framing);
void reader_close(struct reader *reader);

bool reader_next_slowly(struct reader *reader);

static inline bool reader_next(struct reader *reader)
{
    struct record rest = read_buffer_rest(&reader->buffer);
    const struct framing *framing = &reader->framing;
    size_t size = framing->size + (framing->length_offset ? record_u32(rest, framing->length_offset) : 0);
    if (!framing->size || size + framing->size > rest.size ||
        (reader->is_checked && (record_u16(rest, framing->magic_offset) != reader->mark ||
                                record_u16(rest, size + framing->magic_offset) != reader->mark)))
        return reader_next_slowly(reader);
    reader->record = (struct record){rest.bytes, size};
    reader->buffer.position += size;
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

void reader_quarantine(struct reader *reader, bool has_stamp);

/*
 * Whether the current record can go on a timeline, given its earliest raw stamp and its latest time. If not, it has
 * been counted: as a note if the stamp is 0, and as damage if the time lies far behind the session.
 */
static inline bool reader_accepts_time(struct reader *reader, uint64_t stamp, int64_t time)
{
    if (stamp && time <= reader->capture->latest_time)
        return true;
    reader_quarantine(reader, stamp != 0);
    return false;
}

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
