/* Encodes the records of schemas/capture_format.h. Each put_ returns the place after what it wrote. */
#ifndef COLLECT_COMMON_RECORD_H
#define COLLECT_COMMON_RECORD_H

#include <stdint.h>
#include <string.h>

#include "schemas/capture_format.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "values are stored as this host holds them");

/* A string with its stored length, so that it is measured once. */
struct text {
    const char *bytes;
    uint16_t length;
};

static inline struct text text_of(const char *string)
{
    return string ? (struct text){string, (uint16_t)strnlen(string, CAPTURE_TEXT_MAX)} : (struct text){"", 0};
}

static inline size_t text_size(struct text text)
{
    return sizeof(uint16_t) + text.length;
}

static inline uint8_t *put_bytes(uint8_t *at, const void *bytes, size_t size)
{
    memcpy(at, bytes, size);
    return at + size;
}

static inline uint8_t *put_u16(uint8_t *at, uint16_t value)
{
    return put_bytes(at, &value, sizeof(value));
}

static inline uint8_t *put_u32(uint8_t *at, uint32_t value)
{
    return put_bytes(at, &value, sizeof(value));
}

static inline uint8_t *put_u64(uint8_t *at, uint64_t value)
{
    return put_bytes(at, &value, sizeof(value));
}

static inline uint8_t *put_f64(uint8_t *at, double value)
{
    return put_bytes(at, &value, sizeof(value));
}

static inline uint8_t *put_text(uint8_t *at, struct text text)
{
    return put_bytes(put_u16(at, text.length), text.bytes, text.length);
}

/* `size` is that of the whole record. */
static inline uint8_t *put_header(uint8_t *at, enum capture_record_type type, size_t size)
{
    return put_u32(put_u16(put_u16(at, CAPTURE_RECORD_MARK), (uint16_t)type),
                   (uint32_t)(size - CAPTURE_RECORD_HEADER_SIZE));
}

#endif
