/* Keeps text as text in each format. Every function appends to `out`. */
#ifndef BASE_ESCAPE_H
#define BASE_ESCAPE_H

#include "analyse/base/buffer.h"

/* Replaces NUL and every byte that is not part of valid UTF-8 by U+FFFD. */
void escape_utf8(struct buffer *out, const char *bytes, size_t length);
/* Valid UTF-8 as the inside of a JSON string. */
void escape_json(struct buffer *out, const char *text, size_t length);
/* Valid UTF-8 as a CSV cell, quoted only if need be. What a spreadsheet would run gets a leading apostrophe. */
void escape_csv(struct buffer *out, const char *text, size_t length);
/* Any bytes for a terminal: control characters become \xNN. */
void escape_terminal(struct buffer *out, const char *text);

#endif
