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
/* A number, or one in quotes, times 10^`decimals`. */
int64_t json_fixed_point(struct text_span value, int decimals, int64_t otherwise);

#endif
