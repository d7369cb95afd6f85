#include "analyse/base/content_hash.h"

#include "analyse/base/files.h"
#include "analyse/base/key_map.h"

#include <errno.h>
#include <unistd.h>

/* A block's place is part of its term, so no term waits for the one before it. */
static uint64_t sum_blocks(const uint8_t *bytes, size_t count, uint64_t first)
{
    const uint64_t stride = 0xA0761D6478BD642F;
    uint64_t sum = 0, key = first * stride;
    for (size_t i = 0; i < count; i++, key += stride) {
        uint64_t words[2];
        memcpy(words, bytes + i * CONTENT_HASH_BLOCK, sizeof words);
        sum += hash_mix(words[0] + key, words[1] - key);
    }
    return sum;
}

void content_hasher_add(struct content_hasher *content_hasher, const void *bytes, size_t length)
{
    for (const uint8_t *next = bytes; length;) {
        size_t held = content_hasher->size % CONTENT_HASH_BLOCK, taken = length - length % CONTENT_HASH_BLOCK;
        uint64_t block = content_hasher->size / CONTENT_HASH_BLOCK;
        if (held || !taken) {
            taken = MIN(length, CONTENT_HASH_BLOCK - held);
            memcpy(content_hasher->rest + held, next, taken);
            content_hasher->sum += sum_blocks(content_hasher->rest, held + taken == CONTENT_HASH_BLOCK, block);
        } else {
            content_hasher->sum += sum_blocks(next, taken / CONTENT_HASH_BLOCK, block);
        }
        content_hasher->size += taken;
        next += taken;
        length -= taken;
    }
}

struct content content_hasher_result(const struct content_hasher *content_hasher)
{
    uint8_t last[CONTENT_HASH_BLOCK] = {0};
    memcpy(last, content_hasher->rest, content_hasher->size % CONTENT_HASH_BLOCK);
    return (struct content){
        content_hasher->size,
        hash_mix(content_hasher->sum + sum_blocks(last, 1, content_hasher->size / CONTENT_HASH_BLOCK),
                 content_hasher->size)};
}

struct content content_of_bytes(const void *bytes, size_t length)
{
    struct content_hasher content_hasher = {0};
    content_hasher_add(&content_hasher, bytes, length);
    return content_hasher_result(&content_hasher);
}

struct content content_of_file(const char *path)
{
    struct error error;
    int file = open_regular(path, &error);
    if (file < 0)
        return (struct content){0};
    struct content_hasher content_hasher = {0};
    uint8_t bytes[64 * KIB];
    ssize_t length;
    while ((length = read(file, bytes, sizeof bytes)) > 0 || (length < 0 && errno == EINTR))
        content_hasher_add(&content_hasher, bytes, (size_t)MAX(length, 0));
    close(file);
    return length ? (struct content){0} : content_hasher_result(&content_hasher);
}
