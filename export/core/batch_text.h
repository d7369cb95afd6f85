/*
 * Writes a batch of rows as text. What all its rows share is formatted once: a value that is the same in each, a
 * field that none has, the leading digits of timestamps. Only the rest is formatted row by row.
 */
#ifndef EXPORT_CORE_BATCH_TEXT_H
#define EXPORT_CORE_BATCH_TEXT_H

#include "export/core/value.h"

/* Texts are moved in blocks of this size, so as much must be readable behind each, and writable behind the output. */
#define TEXT_BLOCK ARENA_OVERREAD

/* A part of a row_format's literals. */
struct literal {
    uint32_t offset, length;
};

/* Its lead, and then either the value between `before` and `after`, or else `absent`. */
struct field {
    struct literal lead, before, after, absent;
    struct value value;
};

struct row_format {
    const struct strings *strings;
    enum spelling spelling;
    struct buffer literals;
    struct field *fields;
    size_t field_count, field_capacity;
    size_t room; /* enough for a row without its strings */
};

/* One thread's working space. The owner calls batch_text_free. */
struct batch_text {
    const struct row_format *format;
    int64_t *values; /* BATCH_ROWS for each field, for the caller to fill; of a constant, only the first */
    struct batch_step *steps;
    struct buffer shared;
};

struct batch_text batch_text_for(struct memory *memory, const struct row_format *format);
void batch_text_free(struct batch_text *batch);

/* The most bytes that the text of the first `count` rows can take. */
size_t batch_text_room(const struct batch_text *batch, size_t count);
/* Appends those rows, and leaves the values undefined. */
void batch_text_write(struct batch_text *batch, size_t count, struct buffer *buffer);

#endif
