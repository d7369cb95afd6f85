#include "analyse/capture/read_buffer.h"

#include <errno.h>
#include <unistd.h>

#define WINDOW_BYTES (128 * KIB)

struct window window_create(const struct capture *capture, uint64_t bytes)
{
    size_t capacity = MIN(bytes, WINDOW_BYTES) + 1;
    return (struct window){.bytes = memory_alloc_resident(capture->memory, capacity),
                           .capacity = capacity,
                           .capture = capture,
                           .file = -1};
}

static void close_slice(struct window *window)
{
    if (window->file >= 0)
        close(window->file);
    window->file = -1;
}

void window_free(struct window *window)
{
    close_slice(window);
    memory_free(window->capture->memory, window->bytes);
}

void window_show(struct window *window, const struct raw_stream *stream, size_t unit, bool slices_are_parts)
{
    close_slice(window);
    window->position = window->filled = 0;
    window->stream = stream;
    window->next_slice = stream->slices;
    window->unit = unit;
    window->slices_are_parts = slices_are_parts;
}

static void raise_for(const struct window *window, const struct raw_slice *slice, enum problem problem, uint64_t count)
{
    diagnostics_raise(window->capture->diagnostics, problem, count, slice->path);
}

void window_raise(const struct window *window, enum problem problem, uint64_t count)
{
    const struct raw_slice *slice = window->slice;
    for (uint64_t read = window->file_offset; read < window_rest(window).size && slice > window->stream->slices;)
        read += (--slice)->size;
    raise_for(window, slice, problem, count);
}

static const struct raw_slice *end_of_slices(const struct window *window)
{
    return window->stream->slices + window->stream->slice_count;
}

static uint64_t slices_missing_before(const struct window *window, const struct raw_slice *slice)
{
    uint64_t expected = slice == window->stream->slices ? 0 : slice[-1].number + 1;
    return slice->number > expected ? slice->number - expected : 0;
}

/* How many bytes were written from this slice up to the next one whose size nobody knows, or else the stream's end. */
static uint64_t bytes_written_from(const struct window *window, const struct raw_slice *slice, bool *reaches_end)
{
    uint64_t bytes = 0;
    do
        bytes += MAX(slice->size, slice->closed_size);
    while (++slice < end_of_slices(window) && !slices_missing_before(window, slice));
    *reaches_end = slice == end_of_slices(window);
    return bytes;
}

static bool has_lost_bytes(const struct window *window)
{
    const struct raw_slice *slice = window->slice;
    if (window->file < 0 || slice_is_short(slice) || slices_missing_before(window, window->next_slice))
        return true;
    /* A slice that ends within a record, before slices that hold whole ones, was cut. */
    bool reaches_end;
    return window->unit && !slice->closed_size && window->part_bytes % window->unit &&
           bytes_written_from(window, window->next_slice, &reaches_end) % window->unit == 0;
}

static void open_next_slice(struct window *window)
{
    close_slice(window);
    const struct raw_slice *slice = window->slice = window->next_slice++;
    window->file_offset = 0;
    raise_for(window, slice, PROBLEM_missing_slice,
              MIN(slices_missing_before(window, slice), UINT32_MAX) + slice->is_missing);
    if (slice->is_missing)
        return;
    if (slice_is_short(slice) && !window->stream->may_be_edited)
        raise_for(window, slice, PROBLEM_missing_bytes, slice->closed_size - slice->size);
    struct error error;
    window->file = open_regular(slice->path, &error);
    raise_for(window, slice, PROBLEM_unreadable_file, window->file < 0);
}

/* Behind a loss, records without a mark can only be counted back from the end of the stream. */
static void skip_to_first_record(struct window *window)
{
    bool reaches_end;
    uint64_t bytes = bytes_written_from(window, window->slice, &reaches_end), skipped = bytes % window->unit;
    if (skipped && !reaches_end)
        skipped = bytes;
    while (skipped && window_fill(window, 1)) {
        size_t step = MIN(skipped, window_rest(window).size);
        window_raise(window, PROBLEM_unreadable_bytes, step);
        window->position += step;
        window->part_bytes -= step;
        skipped -= step;
    }
}

bool window_next_part(struct window *window)
{
    if (!window->stream || window->next_slice == end_of_slices(window))
        return false;
    window->follows_loss =
        window->next_slice == window->stream->slices ? window->next_slice->number != 0 : has_lost_bytes(window);
    window->position = window->filled = 0;
    window->part_bytes = 0;
    open_next_slice(window);
    if (window->follows_loss && window->unit && !window->slices_are_parts)
        skip_to_first_record(window);
    return true;
}

static bool has_more(struct window *window)
{
    while (window->file >= 0 && window->file_offset == window->slice->size) {
        if (window->slices_are_parts || window->next_slice == end_of_slices(window) || has_lost_bytes(window))
            return false;
        open_next_slice(window);
    }
    return window->file >= 0;
}

/* Room for twice what is wanted keeps the cost of moving linear, however far ahead a search looks. */
static void make_room(struct window *window, size_t wanted)
{
    memmove(window->bytes, window->bytes + window->position, window->filled - window->position);
    window->filled -= window->position;
    window->position = 0;
    while (window->capacity < 2 * MIN(wanted, window->filled + 1)) {
        window->capacity *= 2;
        window->bytes = memory_resize(window->capture->memory, window->bytes, window->capacity, 1);
    }
}

bool window_read(struct window *window, size_t bytes)
{
    while (window_rest(window).size < bytes) {
        if (!has_more(window))
            return false;
        if (window->filled == window->capacity)
            make_room(window, bytes);
        size_t wanted = MIN(window->capacity - window->filled, window->slice->size - window->file_offset);
        ssize_t length = pread(window->file, window->bytes + window->filled, wanted, (off_t)window->file_offset);
        if (length < 0 && errno == EINTR)
            continue;
        if (length <= 0) {
            raise_for(window, window->slice, PROBLEM_unreadable_file, 1);
            close_slice(window);
            return false;
        }
        window->filled += (size_t)length;
        window->file_offset += (uint64_t)length;
        window->part_bytes += (uint64_t)length;
        window->bytes_read += (uint64_t)length;
    }
    return true;
}
