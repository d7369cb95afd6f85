/*
 * Text of any size from a file or a pipe, through a window. It may be gzip, and UTF-8 or UTF-16 with a byte order
 * mark; what comes out is never compressed or UTF-16.
 */
#ifndef BASE_TEXT_STREAM_H
#define BASE_TEXT_STREAM_H

#include "analyse/base/buffer.h"
#include "analyse/base/text_span.h"
#include "analyse/base/utf16.h"
#include "schemas/limits.h"

#include <zlib.h>

struct text_stream {
    struct buffer window;
    size_t position; /* what lies before it has been used */
    uint64_t bytes;
    bool failed; /* a read error, damaged gzip, or an item that is too long, ended it early */

    gzFile file;
    enum byte_order utf16;
    struct buffer unconverted;
};

/* Takes over the descriptor, which may be -1 for a stream that has failed. */
struct text_stream text_stream_open(struct memory *memory, int file);
void text_stream_close(struct text_stream *stream);

/* Adds to the window, and may move what is unused to its start. False at the end. */
bool text_stream_more(struct text_stream *stream);

/* The next line without its LF, CR LF or CR, valid until the next call. */
bool text_stream_line(struct text_stream *stream, struct text_span *line);

#endif
