/* Appends fields in the wire format of Protocol Buffers. */
#ifndef EXPORT_TRACE_PROTOBUF_H
#define EXPORT_TRACE_PROTOBUF_H

#include "analyse/base/buffer.h"
#include "analyse/base/varint.h"

enum wire_type { WIRE_VARINT, WIRE_FIXED64, WIRE_BYTES };

static inline void protobuf_varint(struct buffer *out, unsigned field, uint64_t value)
{
    buffer_commit(out, put_varint(put_varint(buffer_room(out, 2 * VARINT_ROOM), field << 3 | WIRE_VARINT), value));
}

static inline void protobuf_fixed64(struct buffer *out, unsigned field, uint64_t value)
{
    buffer_commit(out, put_varint(buffer_room(out, VARINT_ROOM), field << 3 | WIRE_FIXED64));
    buffer_add(out, &value, sizeof value);
}

static inline void protobuf_double(struct buffer *out, unsigned field, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    protobuf_fixed64(out, field, bits);
}

/* Begins a message or a text. Returns where its content starts, for protobuf_close. */
static inline size_t protobuf_open(struct buffer *out, unsigned field)
{
    buffer_commit(out, put_varint(buffer_room(out, VARINT_ROOM + 1), field << 3 | WIRE_BYTES) + 1);
    return out->length;
}

/* One byte was left for the length, so longer content moves. */
static inline void protobuf_close(struct buffer *out, size_t start)
{
    size_t length = out->length - start;
    if (length > 0x7F) {
        size_t more = (size_t)(63 - __builtin_clzll(length)) / 7;
        buffer_room(out, more);
        memmove(out->bytes + start + more, out->bytes + start, length);
        out->length += more;
    }
    put_varint(out->bytes + start - 1, length);
}

static inline void protobuf_text(struct buffer *out, unsigned field, const char *text)
{
    size_t start = protobuf_open(out, field);
    buffer_add_text(out, text);
    protobuf_close(out, start);
}

#endif
