/* Appends nested JSON objects to a buffer, spaced as the vendor's files are. */
#ifndef EXPORT_CORE_JSON_TEXT_H
#define EXPORT_CORE_JSON_TEXT_H

#include "analyse/base/buffer.h"
#include "analyse/model/strings.h"

#include <math.h>

/* Leaves the key open, for keys that are made of several parts. An empty buffer continues an object. */
__attribute__((always_inline)) static inline void json_begin_key(struct buffer *out)
{
    if (!out->length || out->bytes[out->length - 1] != '{')
        buffer_add_text(out, ", ");
    buffer_add_text(out, "\"");
}

static inline void json_end_key(struct buffer *out)
{
    buffer_add_text(out, "\": ");
}

static inline void json_add_part(struct buffer *out, const struct strings *strings, string_id text)
{
    const struct string *string = strings_get(strings, text);
    buffer_add(out, string->text[SPELL_JSON], string->length[SPELL_JSON]);
}

/* Takes a key that needs no escapes. Inlined, a literal key is copied without being measured. */
__attribute__((always_inline)) static inline void json_add_key(struct buffer *out, const char *key)
{
    json_begin_key(out);
    buffer_add_text(out, key);
    json_end_key(out);
}

static inline void json_open(struct buffer *out, const char *key)
{
    json_add_key(out, key);
    buffer_add_text(out, "{");
}

static inline void json_close(struct buffer *out)
{
    buffer_add_text(out, "}");
}

/* No value is written as the integer 0, which is how the vendor prints a sum of nothing. */
__attribute__((always_inline)) static inline void json_add_real(struct buffer *out, const char *key, double value)
{
    json_add_key(out, key);
    if (isfinite(value))
        buffer_add_double(out, value);
    else
        buffer_add_text(out, "0");
}

static inline void json_add_string(struct buffer *out, const char *key, const struct strings *strings, string_id text)
{
    json_add_key(out, key);
    buffer_add_text(out, "\"");
    json_add_part(out, strings, text);
    buffer_add_text(out, "\"");
}

#endif
