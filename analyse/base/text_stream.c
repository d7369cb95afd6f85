#include "analyse/base/text_stream.h"

#include <unistd.h>

#define READ_BYTES (64 * KIB)

static bool read_into(struct text_stream *stream, struct buffer *buffer, size_t bytes)
{
    int length = stream->file ? gzread(stream->file, buffer_room(buffer, bytes), (unsigned)bytes) : 0, cause = Z_OK;
    if (length <= 0) {
        if (stream->file)
            gzerror(stream->file, &cause);
        stream->failed |= cause != Z_OK;
        return false;
    }
    buffer->length += (size_t)length;
    stream->bytes += (uint64_t)length;
    return true;
}

static void drop_front(struct buffer *buffer, size_t bytes)
{
    if (bytes)
        memmove(buffer->bytes, buffer->bytes + bytes, buffer->length - bytes);
    buffer->length -= bytes;
}

/* A character that is cut off waits for its rest. */
static void convert(struct text_stream *stream)
{
    struct buffer *raw = &stream->unconverted;
    drop_front(raw, utf16_convert(&stream->window, stream->utf16, raw->bytes, raw->length));
}

struct text_stream text_stream_open(struct memory *memory, int file)
{
    struct text_stream stream = {.window = {.memory = memory}, .unconverted = {.memory = memory}};
    stream.file = file < 0 ? NULL : gzdopen(file, "rb");
    stream.failed = !stream.file;
    if (file >= 0 && !stream.file)
        close(file);
    read_into(&stream, &stream.window, 4 * KIB);
    const char *start = buffer_text(&stream.window);
    if (starts_with(start, "\xEF\xBB\xBF")) {
        stream.position = 3;
    } else if ((stream.utf16 = utf16_mark(start))) {
        buffer_add(&stream.unconverted, start + UTF16_MARK_BYTES, stream.window.length - UTF16_MARK_BYTES);
        stream.window.length = 0;
        convert(&stream);
    }
    return stream;
}

void text_stream_close(struct text_stream *stream)
{
    if (stream->file)
        gzclose(stream->file);
    buffer_free(&stream->window);
    buffer_free(&stream->unconverted);
}

bool text_stream_more(struct text_stream *stream)
{
    drop_front(&stream->window, stream->position);
    stream->position = 0;
    stream->failed |= stream->window.length > LONGEST_TEXT_ITEM;
    /* Doubling keeps the search for the end of a long item linear. */
    size_t bytes = MAX(READ_BYTES, stream->window.length);
    if (stream->failed || !read_into(stream, stream->utf16 ? &stream->unconverted : &stream->window, bytes))
        return false;
    if (stream->utf16)
        convert(stream);
    return true;
}

bool text_stream_line(struct text_stream *stream, struct text_span *line)
{
    for (bool at_end = false;; at_end = !text_stream_more(stream)) {
        const char *start = stream->window.bytes + stream->position,
                   *end = stream->window.bytes + stream->window.length;
        const char *stop = start;
        while (stop < end && *stop != '\n' && *stop != '\r')
            stop++;
        /* A CR at the window's end may have an LF behind it. */
        if (at_end || (stop < end && (*stop == '\n' || stop + 1 < end))) {
            size_t ending = stop == end ? 0 : 1 + (*stop == '\r' && stop + 1 < end && stop[1] == '\n');
            *line = (struct text_span){start, stop};
            stream->position += span_length(*line) + ending;
            return start < end && !(stream->failed && stop == end);
        }
    }
}
