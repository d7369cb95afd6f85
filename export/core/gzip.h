/*
 * One gzip member from pieces that are compressed apart, so in parallel: the header, any number of pieces, the trailer.
 * A piece is a fresh deflate stream that stops at a byte boundary without ending.
 */
#ifndef EXPORT_CORE_GZIP_H
#define EXPORT_CORE_GZIP_H

#include "analyse/base/buffer.h"

extern const uint8_t GZIP_HEADER[10];

struct gzip_piece {
    size_t plain_length, length; /* in its buffer, the compressed bytes follow the plain ones */
    uint32_t checksum;
};

struct gzip_trailer {
    uint8_t bytes[10];
};

/* Appends the buffer's text once more, compressed, and what gzip_piece_of reads. */
void gzip_pack(struct buffer *text);
struct gzip_piece gzip_piece_of(const struct buffer *packed);
/* The checksum of earlier text, starting from 0, with the piece behind it. */
uint32_t gzip_checksum_with(uint32_t checksum, const struct gzip_piece *piece);
struct gzip_trailer gzip_trailer_for(uint32_t checksum, uint32_t plain_length);

#endif
