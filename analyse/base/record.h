/* A checked view of little-endian bytes. A field that lies outside the record reads as 0. */
#ifndef BASE_RECORD_H
#define BASE_RECORD_H

#include "analyse/base/common.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "npuanalyse needs a little-endian machine"
#endif

struct record {
    const uint8_t *bytes;
    size_t size;
};

/* The part from `offset` on, at most `size` bytes long. */
static inline struct record record_part(struct record record, size_t offset, size_t size)
{
    offset = MIN(offset, record.size);
    return (struct record){record.bytes + offset, MIN(size, record.size - offset)};
}

#define RECORD_FIELD(name, type)                                 \
    static inline type name(struct record record, size_t offset) \
    {                                                            \
        type value = 0;                                          \
        if (offset + sizeof value <= record.size)                \
            memcpy(&value, record.bytes + offset, sizeof value); \
        return value;                                            \
    }
RECORD_FIELD(record_u8, uint8_t)
RECORD_FIELD(record_u16, uint16_t)
RECORD_FIELD(record_u32, uint32_t)
RECORD_FIELD(record_u64, uint64_t)
RECORD_FIELD(record_i64, int64_t)
RECORD_FIELD(record_f64, double)
#undef RECORD_FIELD

#endif
