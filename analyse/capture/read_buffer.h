/*
 * The bytes of one raw stream, seen through a window that pread fills. A stream falls into parts wherever bytes were
 * lost between two slices, and the window never shows two parts at once, so no record can be spliced across a loss.
 * Missing, short and unreadable slices raise their counters here.
 */
#ifndef CAPTURE_READ_BUFFER_H
#define CAPTURE_READ_BUFFER_H

#include "analyse/base/record.h"
#include "analyse/capture/capture.h"

struct window {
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
    bool follows_loss; /* of this part */
};

/* Sized for streams of this many bytes in all. The owner calls window_free. */
struct window window_create(const struct capture *capture, uint64_t bytes);
void window_free(struct window *window);

/*
 * Turns to a stream, before its first part. `unit` is the size of records that nothing but their place tells apart,
 * or 0; each part then starts at a record. With `slices_are_parts`, no record straddles two slices.
 */
void window_show(struct window *window, const struct raw_stream *stream, size_t unit, bool slices_are_parts);
/* Discards what is left of the current part. Returns false at the stream's end. */
bool window_next_part(struct window *window);

static inline struct record window_rest(const struct window *window)
{
    return (struct record){window->bytes + window->position, window->filled - window->position};
}

bool window_read(struct window *window, size_t bytes);

/* Whether the part has this many bytes left; if so, window_rest has them. Filling may move the bytes. */
static inline bool window_fill(struct window *window, size_t bytes)
{
    return bytes <= window->filled - window->position || window_read(window, bytes);
}

/* Raises a counter for the slice that the position lies in. */
void window_raise(const struct window *window, enum problem problem, uint64_t count);

#endif
