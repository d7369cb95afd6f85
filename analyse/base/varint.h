/* Seven bits a byte, the lowest first, as in Protocol Buffers. */
#ifndef BASE_VARINT_H
#define BASE_VARINT_H

#include "analyse/base/common.h"

#define VARINT_ROOM ((size_t)10)

static inline char *put_varint(char *out, uint64_t value)
{
    for (; value > 0x7F; value >>= 7)
        *out++ = (char)(value | 0x80);
    *out++ = (char)value;
    return out;
}

#endif
