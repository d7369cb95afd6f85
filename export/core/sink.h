/* A new file. It is created by the first write, and never replaces or follows anything. */
#ifndef EXPORT_CORE_SINK_H
#define EXPORT_CORE_SINK_H

#include "analyse/base/content_hash.h"
#include "analyse/base/error.h"
#include "analyse/base/reservation.h"
#include "analyse/base/workers.h"

struct sink {
    const char *path;
    const char *name; /* what errors call it */
    bool created, is_open;
    int file;
    struct content_hasher written;
    struct reservation reservation;
    /* Set before the first write. The file is one gzip member, because older readers stop at a second one. */
    bool is_gzip;
    uint32_t checksum, plain_length; /* of what it holds, modulo 2^32 */
};

/* For a file that must exist even if it stays empty. */
bool sink_create(struct sink *sink, struct error *error);
bool sink_write(struct sink *sink, const void *bytes, size_t length, struct error *error);
/* Writes the buffer and empties it. */
bool sink_drain(struct sink *sink, struct buffer *buffer, struct error *error);

/* Bytes with their place in a file that is written in any order. Making one is the part that needs no lock. */
struct sink_piece {
    const char *bytes;
    uint64_t offset, length, hash_terms;
};

/* The offset and the length are multiples of CONTENT_HASH_BLOCK. */
struct sink_piece sink_piece_at(uint64_t offset, const void *bytes, size_t length);
/* Instead of sink_write. In the end the pieces must have covered the file exactly once. */
bool sink_write_piece(struct sink *sink, const struct sink_piece *piece, struct error *error);

/* Formats, and compresses, chunks in parallel and writes them in order. */
bool sink_write_chunks(struct sink *sink, struct worker *worker, struct memory *memory, size_t count,
                       void (*format)(void *context, size_t chunk, struct buffer *out), void *context,
                       struct error *error);

/* Harmless on a sink that is not open. */
bool sink_close(struct sink *sink, struct error *error);
/* What the closed file holds. Zeros if it was not created. */
struct content sink_content(const struct sink *sink);

#endif
