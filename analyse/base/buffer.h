/* Growing text. Start with (struct buffer){.memory = memory}; the owner calls buffer_free. */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include "analyse/base/memory.h"
#include "analyse/base/number.h"

struct buffer {
    struct memory *memory;
    char *bytes;
    size_t length, capacity;
};

void buffer_enlarge(struct buffer *buffer, size_t more);
void buffer_free(struct buffer *buffer);

/* Returns the end of the text, with room for `more` bytes behind it. Follow with buffer_commit. */
static inline char *buffer_room(struct buffer *buffer, size_t more)
{
    if (!buffer->bytes || buffer->capacity - buffer->length < more)
        buffer_enlarge(buffer, more);
    return buffer->bytes + buffer->length;
}

static inline void buffer_commit(struct buffer *buffer, const char *end)
{
    buffer->length = (size_t)(end - buffer->bytes);
}

__attribute__((always_inline)) static inline void buffer_add(struct buffer *buffer, const void *bytes, size_t length)
{
    if (length)
        memcpy(buffer_room(buffer, length), bytes, length);
    buffer->length += length;
}

__attribute__((always_inline)) static inline void buffer_add_text(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

static inline void buffer_add_integer(struct buffer *buffer, int64_t value)
{
    buffer_commit(buffer, put_integer(buffer_room(buffer, NUMBER_ROOM), value));
}

static inline void buffer_add_unsigned(struct buffer *buffer, uint64_t value)
{
    buffer_commit(buffer, put_unsigned(buffer_room(buffer, NUMBER_ROOM), value));
}

static inline void buffer_add_double(struct buffer *buffer, double value)
{
    buffer_commit(buffer, put_double(buffer_room(buffer, NUMBER_ROOM), value));
}

/* The text with a terminator, valid until the buffer changes. */
static inline const char *buffer_text(struct buffer *buffer)
{
    *buffer_room(buffer, 1) = '\0';
    return buffer->bytes;
}

#endif
