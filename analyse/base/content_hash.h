/* A 64-bit content hash of bytes that come in pieces of any size. It tells accidents apart, and is no defence against
 * forgery. */
#ifndef BASE_CONTENT_HASH_H
#define BASE_CONTENT_HASH_H

#include "analyse/base/common.h"

#define CONTENT_HASH_BLOCK 16

/* Start with zeros. */
struct content_hasher {
    uint64_t sum, size;
    uint8_t rest[CONTENT_HASH_BLOCK];
};

/* What a file holds. All zeros stand for no file. */
struct content {
    uint64_t size, content_hash;
};

void content_hasher_add(struct content_hasher *content_hasher, const void *bytes, size_t length);
/*
 * The two halves of that. The ends of the pieces must come in order, and cost next to nothing. The terms of what lies
 * between may be worked out on any thread, and added to `sum` at any time. `place` is `size` before the piece.
 */
void content_hasher_add_ends(struct content_hasher *content_hasher, const void *bytes, size_t length);
uint64_t content_inner_terms(uint64_t place, const void *bytes, size_t length);
struct content content_hasher_result(const struct content_hasher *content_hasher);

struct content content_of_bytes(const void *bytes, size_t length);
/* Zeros if it is not a regular file, or cannot be read to its end. */
struct content content_of_file(const char *path);

static inline bool same_content(struct content a, struct content b)
{
    return a.size == b.size && a.content_hash == b.content_hash;
}

#endif
