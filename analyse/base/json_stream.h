/*
 * Walks JSON that is too large to load. It finds where values begin and end, and leaves their meaning to the caller;
 * it does not validate. In an object, keys and values come in turn. A quote that nothing of JSON follows is taken
 * as part of its string, because some writers do not escape them.
 */
#ifndef BASE_JSON_STREAM_H
#define BASE_JSON_STREAM_H

#include "analyse/base/text_stream.h"

/* How far behind a value the text can decide where it ends. */
enum { JSON_LOOKAHEAD = 256 };

/* The first letter of what comes next, or 0 at the end. */
char json_stream_peek(struct text_stream *stream);
/* Steps into the next value, if it opens with `bracket`. */
bool json_stream_enter(struct text_stream *stream, char bracket);
/* The next value whole, valid until the next call. False at a closing bracket, and where the text ends. */
bool json_stream_next(struct text_stream *stream, struct text_span *value);
/* Steps over a closing bracket. False if the text ended instead. */
bool json_stream_leave(struct text_stream *stream);

/* Behind the value that begins at `at`, or NULL if it does not end before `end`. */
const char *json_value_end(const char *at, const char *end);
/* The same within a value that is in memory. What is not an array or an object has nothing inside. */
struct text_span json_inside(struct text_span value);
bool json_next(struct text_span *inside, struct text_span *value);
/* The key comes without its quotes. */
bool json_next_member(struct text_span *inside, struct text_span *key, struct text_span *value);

/* Appends a string's text, or any other value as it is spelled. */
void json_unquote(struct buffer *out, struct text_span value);
/* The same as a span: of the value itself if nothing in it is escaped, which is quick, and else of `scratch`. */
struct text_span json_text(struct buffer *scratch, struct text_span value);
/* A number, or one in quotes, times 10^`decimals`. */
int64_t json_fixed_point(struct text_span value, int decimals, int64_t otherwise);

/* For scanners that walk the window themselves. */

static inline struct text_span json_unread(const struct text_stream *stream)
{
    return (struct text_span){stream->window.bytes + stream->position, stream->window.bytes + stream->window.length};
}

static inline void json_move_to(struct text_stream *stream, const char *at)
{
    stream->position = (size_t)(at - stream->window.bytes);
}

static inline const char *json_skip_blanks(const char *at, const char *end)
{
    while (at < end && (uint8_t)*at <= ' ' && is_blank(*at))
        at++;
    return at;
}

static inline bool json_comes(const char *at, const char *end, const char *text)
{
    return span_starts_with((struct text_span){json_skip_blanks(at, end), end}, text);
}

/* Whether only blanks and commas come before the line's end. */
static inline bool json_ends_line(struct text_span rest)
{
    while (rest.at < rest.end && *rest.at != '\n' && (is_blank(*rest.at) || *rest.at == ','))
        rest.at++;
    return span_starts_with(rest, "\n");
}

/* The first of either letter, or `end`. Most texts are too short for memchr to pay, so it takes a word at a time. */
static inline const char *json_find_either(const char *at, const char *end, char one, char other)
{
    const uint64_t ones = 0x0101010101010101;
    for (uint64_t word; end - at >= 8; at += 8) {
        memcpy(&word, at, sizeof word);
        uint64_t a = word ^ ones * (uint8_t)one, b = word ^ ones * (uint8_t)other;
        uint64_t zero_bytes = (((a - ones) & ~a) | ((b - ones) & ~b)) & ones << 7;
        if (zero_bytes)
            return at + __builtin_ctzll(zero_bytes) / 8;
    }
    while (at < end && *at != one && *at != other)
        at++;
    return at;
}

#endif
