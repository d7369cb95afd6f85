/*
 * The bytes of one raw stream, seen through a buffer that pread fills. A stream falls into parts wherever bytes were
 * lost between two slices, and the buffer never shows two parts at once, so no record can be spliced across a loss.
 * Missing, short and unreadable slices raise their counters here.
 */
#ifndef CAPTURE_READ_BUFFER_H
#define CAPTURE_READ_BUFFER_H

#include "analyse/base/content_hash.h"
#include "analyse/base/record.h"
#include "analyse/capture/capture.h"

struct read_buffer {
    uint8_t *bytes;
    size_t position, filled, capacity;
    uint64_t bytes_read;

    const struct capture *capture;
    const struct raw_stream *stream;
    const struct raw_slice *slice, *next_slice; /* the first is the one being read */
    size_t unit;                                /* as given to window_show */
    bool slices_are_parts;
    int file;
    uint64_t file_offset, part_bytes;
    struct content_hasher content; /* of the slice, which spares capture_content_hash a second reading */
    bool follows_loss;             /* of this part */
};

/* Sized for streams of this many bytes in all. The owner calls window_free. */
struct read_buffer read_buffer_create(const struct capture *capture, uint64_t bytes);
void read_buffer_free(struct read_buffer *buffer);

/*
 * Turns to a stream, before its first part. `unit` is the size of records that nothing but their place tells apart,
 * or 0; each part then starts at a record. With `slices_are_parts`, no record straddles two slices.
 */
void read_buffer_show(struct read_buffer *buffer, const struct raw_stream *stream, size_t unit, bool slices_are_parts);
/* Discards what is left of the current part. Returns false at the stream's end. */
bool read_buffer_next_part(struct read_buffer *buffer);

static inline struct record read_buffer_rest(const struct read_buffer *buffer)
{
    return (struct record){buffer->bytes + buffer->position, buffer->filled - buffer->position};
}

bool read_buffer_read(struct read_buffer *buffer, size_t bytes);

/* Whether the part has this many bytes left; if so, window_rest has them. Filling may move the bytes. */
static inline bool read_buffer_fill(struct read_buffer *buffer, size_t bytes)
{
    return bytes <= buffer->filled - buffer->position || read_buffer_read(buffer, bytes);
}

/* Raises a counter for the slice that the position lies in. */
void read_buffer_raise(const struct read_buffer *buffer, enum problem problem, uint64_t count);

#endif
