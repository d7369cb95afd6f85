#include "export/core/gzip.h"

#include <zlib.h>

#define RAW_DEFLATE (-MAX_WBITS)
#define DEFAULT_MEMORY_LEVEL 8
/* zlib counts in 32 bits. */
#define MOST_AT_ONCE ((size_t)1 << 30)
#define OUTPUT_STEP (256 * KIB)

/* Without a name or a time, so that equal text gives equal bytes. */
const uint8_t GZIP_HEADER[10] = {0x1F, 0x8B, Z_DEFLATED, 0, 0, 0, 0, 0, 4 /* fastest */, 3 /* Unix */};

void gzip_pack(struct buffer *text)
{
    struct gzip_piece piece = {.plain_length = text->length};
    z_stream stream = {0};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, RAW_DEFLATE, DEFAULT_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        memory_exhausted(text->memory, "out of memory");
    size_t done = 0;
    do {
        /* Making room may move the text. */
        stream.next_out = (Bytef *)buffer_room(text, OUTPUT_STEP);
        stream.avail_out = OUTPUT_STEP;
        stream.next_in = (Bytef *)text->bytes + done;
        stream.avail_in = (uInt)MIN(piece.plain_length - done, MOST_AT_ONCE);
        deflate(&stream, Z_SYNC_FLUSH);
        size_t taken = (size_t)((char *)stream.next_in - text->bytes) - done;
        piece.checksum = (uint32_t)crc32(piece.checksum, (Bytef *)text->bytes + done, (uInt)taken);
        done += taken;
        buffer_commit(text, (char *)stream.next_out);
    } while (done < piece.plain_length || !stream.avail_out);
    deflateEnd(&stream);
    piece.length = text->length - piece.plain_length;
    buffer_add(text, &piece, sizeof piece);
}

struct gzip_piece gzip_piece_of(const struct buffer *packed)
{
    struct gzip_piece piece;
    memcpy(&piece, packed->bytes + packed->length - sizeof piece, sizeof piece);
    return piece;
}

uint32_t gzip_checksum_with(uint32_t checksum, const struct gzip_piece *piece)
{
    return (uint32_t)crc32_combine(checksum, piece->checksum, (z_off_t)piece->plain_length);
}

struct gzip_trailer gzip_trailer_for(uint32_t checksum, uint32_t plain_length)
{
    struct gzip_trailer trailer = {{3, 0}}; /* an empty final block */
    for (size_t i = 0; i < 4; i++) {
        trailer.bytes[2 + i] = (uint8_t)(checksum >> 8 * i);
        trailer.bytes[6 + i] = (uint8_t)(plain_length >> 8 * i);
    }
    return trailer;
}
