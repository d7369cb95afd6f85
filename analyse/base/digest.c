#include "analyse/base/digest.h"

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
        memcpy(words, bytes + i * DIGEST_BLOCK, sizeof words);
        sum += hash_mix(words[0] + key, words[1] - key);
    }
    return sum;
}

void digester_add(struct digester *digester, const void *bytes, size_t length)
{
    for (const uint8_t *next = bytes; length;) {
        size_t held = digester->size % DIGEST_BLOCK, taken = length - length % DIGEST_BLOCK;
        uint64_t block = digester->size / DIGEST_BLOCK;
        if (held || !taken) {
            taken = MIN(length, DIGEST_BLOCK - held);
            memcpy(digester->rest + held, next, taken);
            digester->sum += sum_blocks(digester->rest, held + taken == DIGEST_BLOCK, block);
        } else {
            digester->sum += sum_blocks(next, taken / DIGEST_BLOCK, block);
        }
        digester->size += taken;
        next += taken;
        length -= taken;
    }
}

struct content digester_result(const struct digester *digester)
{
    uint8_t last[DIGEST_BLOCK] = {0};
    memcpy(last, digester->rest, digester->size % DIGEST_BLOCK);
    return (struct content){
        digester->size, hash_mix(digester->sum + sum_blocks(last, 1, digester->size / DIGEST_BLOCK), digester->size)};
}

struct content content_of_bytes(const void *bytes, size_t length)
{
    struct digester digester = {0};
    digester_add(&digester, bytes, length);
    return digester_result(&digester);
}

struct content content_of_file(const char *path)
{
    struct error error;
    int file = open_regular(path, &error);
    if (file < 0)
        return (struct content){0};
    struct digester digester = {0};
    uint8_t bytes[64 * KIB];
    ssize_t length;
    while ((length = read(file, bytes, sizeof bytes)) > 0 || (length < 0 && errno == EINTR))
        digester_add(&digester, bytes, (size_t)MAX(length, 0));
    close(file);
    return length ? (struct content){0} : digester_result(&digester);
}
