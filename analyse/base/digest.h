/* A 64-bit digest of bytes that come in pieces of any size. It tells accidents apart, and is no defence against
 * forgery. */
#ifndef BASE_DIGEST_H
#define BASE_DIGEST_H

#include "analyse/base/common.h"

#define DIGEST_BLOCK 16

/* Start with zeros. */
struct digester {
    uint64_t sum, size;
    uint8_t rest[DIGEST_BLOCK];
};

/* What a file holds. All zeros stand for no file. */
struct content {
    uint64_t size, digest;
};

void digester_add(struct digester *digester, const void *bytes, size_t length);
struct content digester_result(const struct digester *digester);

struct content content_of_bytes(const void *bytes, size_t length);
/* Zeros if it is not a regular file, or cannot be read to its end. */
struct content content_of_file(const char *path);

static inline bool same_content(struct content a, struct content b)
{
    return a.size == b.size && a.digest == b.digest;
}

#endif
