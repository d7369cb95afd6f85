#include "analyse/base/text_stream.h"

#include <errno.h>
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
    char *in = stream->unconverted.bytes;
    size_t left = stream->unconverted.length, room = 2 * left;
    char *out = buffer_room(&stream->window, room);
    while (iconv(stream->converter, &in, &left, &out, &room) == (size_t)-1 && errno == EILSEQ && left >= 2) {
        in += 2;
        left -= 2;
    }
    buffer_commit(&stream->window, out);
    drop_front(&stream->unconverted, stream->unconverted.length - left);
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
    } else if (starts_with(start, "\xFF\xFE") || starts_with(start, "\xFE\xFF")) {
        stream.converter = iconv_open("UTF-8", start[0] == '\xFF' ? "UTF-16LE" : "UTF-16BE");
        stream.is_utf16 = stream.converter != (iconv_t)-1;
        stream.failed |= !stream.is_utf16;
        buffer_add(&stream.unconverted, start + 2, stream.window.length - 2);
        stream.window.length = 0;
        if (stream.is_utf16 && stream.unconverted.length)
            convert(&stream);
    }
    return stream;
}

void text_stream_close(struct text_stream *stream)
{
    if (stream->file)
        gzclose(stream->file);
    if (stream->is_utf16)
        iconv_close(stream->converter);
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
    if (stream->failed || !read_into(stream, stream->is_utf16 ? &stream->unconverted : &stream->window, bytes))
        return false;
    if (stream->is_utf16)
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

static int read_exponent(struct text_span *span)
{
    if (span_length(*span) < 2 || (*span->at | 0x20) != 'e')
        return 0;
    const char *at = span->at + 1;
    int sign = *at == '-' ? -1 : 1, exponent = 0;
    for (at += *at == '-' || *at == '+'; at < span->end && is_digit(*at) && exponent < 1000; span->at = ++at)
        exponent = 10 * exponent + (*at - '0');
    return sign * exponent;
}

bool span_fixed_point(struct text_span span, int decimals, uint64_t *value, bool *is_negative)
{
    *is_negative = span_starts_with(span, "-");
    span.at += *is_negative || span_starts_with(span, "+");
    uint128_t digits = 0;
    bool has_digit = false, has_point = false;
    for (; span.at < span.end && (is_digit(*span.at) || (*span.at == '.' && !has_point)); span.at++) {
        bool has_room = !(digits >> 100);
        if (*span.at == '.') {
            has_point = true;
            continue;
        }
        has_digit = true;
        digits = has_room ? digits * 10 + (unsigned)(*span.at - '0') : digits;
        decimals += !has_room - has_point;
    }
    decimals += read_exponent(&span);
    for (; decimals > 0 && digits && !(digits >> 64); decimals--)
        digits *= 10;
    for (; decimals < 0 && digits; decimals++)
        digits /= 10;
    *value = *is_negative ? -(uint64_t)digits : (uint64_t)digits;
    return has_digit && span.at == span.end && !(digits >> 64);
}
