/*
 * Text of any size from a file or a pipe, through a window. It may be gzip, and UTF-8 or UTF-16 with a byte order
 * mark; what comes out is never compressed or UTF-16.
 */
#ifndef BASE_TEXT_STREAM_H
#define BASE_TEXT_STREAM_H

#include "analyse/base/buffer.h"
#include "schemas/limits.h"

#include <iconv.h>
#include <zlib.h>

struct text_span {
    const char *at, *end;
};

struct text_stream {
    struct buffer window;
    size_t position; /* what lies before it has been used */
    uint64_t bytes;
    bool failed; /* a read error, damaged gzip, or an item that is too long, ended it early */

    gzFile file;
    bool is_utf16;
    iconv_t converter;
    struct buffer unconverted;
};

/* Takes over the descriptor, which may be -1 for a stream that has failed. */
struct text_stream text_stream_open(struct memory *memory, int file);
void text_stream_close(struct text_stream *stream);

/* Adds to the window, and may move what is unused to its start. False at the end. */
bool text_stream_more(struct text_stream *stream);

/* The next line without its LF, CR LF or CR, valid until the next call. */
bool text_stream_line(struct text_stream *stream, struct text_span *line);

static inline size_t span_length(struct text_span span)
{
    return (size_t)(span.end - span.at);
}

static inline struct text_span span_of(const char *text)
{
    return (struct text_span){text, text + strlen(text)};
}

static inline bool span_starts_with(struct text_span span, const char *prefix)
{
    return span_length(span) >= strlen(prefix) && memcmp(span.at, prefix, strlen(prefix)) == 0;
}

static inline bool span_ends_with(struct text_span span, const char *suffix)
{
    return span_length(span) >= strlen(suffix) && memcmp(span.end - strlen(suffix), suffix, strlen(suffix)) == 0;
}

static inline bool span_is(struct text_span span, const char *text)
{
    return span_length(span) == strlen(text) && span_starts_with(span, text);
}

/* NULL if it is not there. */
static inline const char *span_find(struct text_span span, const char *text)
{
    return memmem(span.at, span_length(span), text, strlen(text));
}

static inline bool is_blank(char letter)
{
    return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
}

static inline bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

static inline struct text_span span_trimmed(struct text_span span)
{
    while (span.at < span.end && is_blank(*span.at))
        span.at++;
    while (span.at < span.end && is_blank(span.end[-1]))
        span.end--;
    return span;
}

/*
 * Reads all of a decimal number, such as -12.5e3, times 10^`decimals`, exactly and cut to a whole number. Its
 * magnitude must be below 2^64; a negative one comes back in two's complement.
 */
bool span_fixed_point(struct text_span span, int decimals, uint64_t *value, bool *is_negative);

#endif
