#include "analyse/capture/read_buffer.h"

#include <errno.h>
#include <unistd.h>

#define BUFFER_BYTES (128 * KIB)

struct read_buffer read_buffer_create(const struct capture *capture, uint64_t bytes)
{
    size_t capacity = MIN(bytes, BUFFER_BYTES) + 1;
    return (struct read_buffer){.bytes = memory_alloc_resident(capture->memory, capacity),
                                .capacity = capacity,
                                .capture = capture,
                                .file = -1};
}

static void close_slice(struct read_buffer *buffer)
{
    if (buffer->file >= 0)
        close(buffer->file);
    buffer->file = -1;
}

void read_buffer_free(struct read_buffer *buffer)
{
    close_slice(buffer);
    memory_free(buffer->capture->memory, buffer->bytes);
}

void read_buffer_show(struct read_buffer *buffer, const struct raw_stream *stream, size_t unit, bool slices_are_parts)
{
    close_slice(buffer);
    buffer->position = buffer->filled = 0;
    buffer->stream = stream;
    buffer->next_slice = stream->slices;
    buffer->unit = unit;
    buffer->slices_are_parts = slices_are_parts;
}

static void raise_for(const struct read_buffer *buffer, const struct raw_slice *slice, enum problem problem,
                      uint64_t count)
{
    problems_raise(buffer->capture->problem_log, problem, count, slice->path);
}

void read_buffer_raise(const struct read_buffer *buffer, enum problem problem, uint64_t count)
{
    const struct raw_slice *slice = buffer->slice;
    for (uint64_t read = buffer->file_offset; read < read_buffer_rest(buffer).size && slice > buffer->stream->slices;)
        read += (--slice)->size;
    raise_for(buffer, slice, problem, count);
}

static const struct raw_slice *end_of_slices(const struct read_buffer *buffer)
{
    return buffer->stream->slices + buffer->stream->slice_count;
}

static uint64_t slices_missing_before(const struct read_buffer *buffer, const struct raw_slice *slice)
{
    uint64_t expected = slice == buffer->stream->slices ? 0 : slice[-1].number + 1;
    return slice->number > expected ? slice->number - expected : 0;
}

/* How many bytes were written from this slice up to the next one whose size nobody knows, or else the stream's end. */
static uint64_t bytes_written_from(const struct read_buffer *buffer, const struct raw_slice *slice, bool *reaches_end)
{
    uint64_t bytes = 0;
    do
        bytes += MAX(slice->size, slice->closed_size);
    while (++slice < end_of_slices(buffer) && !slices_missing_before(buffer, slice));
    *reaches_end = slice == end_of_slices(buffer);
    return bytes;
}

static bool has_lost_bytes(const struct read_buffer *buffer)
{
    const struct raw_slice *slice = buffer->slice;
    if (buffer->file < 0 || slice_is_short(slice) || slices_missing_before(buffer, buffer->next_slice))
        return true;
    /* A slice that ends within a record, before slices that hold whole ones, was cut. */
    bool reaches_end;
    return buffer->unit && !slice->closed_size && buffer->part_bytes % buffer->unit &&
           bytes_written_from(buffer, buffer->next_slice, &reaches_end) % buffer->unit == 0;
}

static void open_next_slice(struct read_buffer *buffer)
{
    close_slice(buffer);
    const struct raw_slice *slice = buffer->slice = buffer->next_slice++;
    buffer->file_offset = 0;
    buffer->content = (struct content_hasher){0};
    raise_for(buffer, slice, PROBLEM_missing_slice,
              MIN(slices_missing_before(buffer, slice), UINT32_MAX) + slice->is_missing);
    if (slice->is_missing)
        return;
    if (slice_is_short(slice) && !buffer->stream->may_be_edited)
        raise_for(buffer, slice, PROBLEM_missing_bytes, slice->closed_size - slice->size);
    struct error error;
    buffer->file = open_regular(slice->path, &error);
    raise_for(buffer, slice, PROBLEM_unreadable_file, buffer->file < 0);
}

/* Behind a loss, records without a mark can only be counted back from the end of the stream. */
static void skip_to_first_record(struct read_buffer *buffer)
{
    bool reaches_end;
    uint64_t bytes = bytes_written_from(buffer, buffer->slice, &reaches_end), skipped = bytes % buffer->unit;
    if (skipped && !reaches_end)
        skipped = bytes;
    while (skipped && read_buffer_fill(buffer, 1)) {
        size_t step = MIN(skipped, read_buffer_rest(buffer).size);
        read_buffer_raise(buffer, PROBLEM_unreadable_bytes, step);
        buffer->position += step;
        buffer->part_bytes -= step;
        skipped -= step;
    }
}

bool read_buffer_next_part(struct read_buffer *buffer)
{
    if (!buffer->stream || buffer->next_slice == end_of_slices(buffer))
        return false;
    buffer->follows_loss =
        buffer->next_slice == buffer->stream->slices ? buffer->next_slice->number != 0 : has_lost_bytes(buffer);
    buffer->position = buffer->filled = 0;
    buffer->part_bytes = 0;
    open_next_slice(buffer);
    if (buffer->follows_loss && buffer->unit && !buffer->slices_are_parts)
        skip_to_first_record(buffer);
    return true;
}

static bool has_more(struct read_buffer *buffer)
{
    while (buffer->file >= 0 && buffer->file_offset == buffer->slice->size) {
        if (buffer->slices_are_parts || buffer->next_slice == end_of_slices(buffer) || has_lost_bytes(buffer))
            return false;
        open_next_slice(buffer);
    }
    return buffer->file >= 0;
}

/* Room for twice what is wanted keeps the cost of moving linear, however far ahead a search looks. */
static void make_room(struct read_buffer *buffer, size_t wanted)
{
    memmove(buffer->bytes, buffer->bytes + buffer->position, buffer->filled - buffer->position);
    buffer->filled -= buffer->position;
    buffer->position = 0;
    while (buffer->capacity < 2 * MIN(wanted, buffer->filled + 1)) {
        buffer->capacity *= 2;
        buffer->bytes = memory_resize(buffer->capture->memory, buffer->bytes, buffer->capacity, 1);
    }
}

static void add_to_content(struct read_buffer *buffer, size_t length)
{
    uint64_t *hash = &buffer->capture->inputs[buffer->slice->input].content_hash;
    content_hasher_add(&buffer->content, buffer->bytes + buffer->filled, length);
    if (buffer->content.size == buffer->slice->size)
        __atomic_store_n(hash, content_hasher_result(&buffer->content).content_hash, __ATOMIC_RELAXED);
}

bool read_buffer_read(struct read_buffer *buffer, size_t bytes)
{
    while (read_buffer_rest(buffer).size < bytes) {
        if (!has_more(buffer))
            return false;
        if (buffer->filled == buffer->capacity)
            make_room(buffer, bytes);
        size_t wanted = MIN(buffer->capacity - buffer->filled, buffer->slice->size - buffer->file_offset);
        ssize_t length = pread(buffer->file, buffer->bytes + buffer->filled, wanted, (off_t)buffer->file_offset);
        if (length < 0 && errno == EINTR)
            continue;
        if (length <= 0) {
            raise_for(buffer, buffer->slice, PROBLEM_unreadable_file, 1);
            close_slice(buffer);
            return false;
        }
        if (buffer->capture->needs_hash)
            add_to_content(buffer, (size_t)length);
        buffer->filled += (size_t)length;
        buffer->file_offset += (uint64_t)length;
        buffer->part_bytes += (uint64_t)length;
        buffer->bytes_read += (uint64_t)length;
    }
    return true;
}
