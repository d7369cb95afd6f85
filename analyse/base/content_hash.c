#include "analyse/base/content_hash.h"

#include "analyse/base/files.h"
#include "analyse/base/key_map.h"

#include <errno.h>
#include <unistd.h>

#define KEY_STRIDE 0xA0761D6478BD642F

/* A block's place is part of its term, so no term waits for the one before it. */
static uint64_t sum_single_blocks(const uint8_t *bytes, size_t count, uint64_t first)
{
    uint64_t sum = 0, key = first * KEY_STRIDE;
    for (size_t i = 0; i < count; i++, key += KEY_STRIDE) {
        uint64_t words[2];
        memcpy(words, bytes + i * CONTENT_HASH_BLOCK, sizeof words);
        sum += hash_mix(words[0] + key, words[1] - key);
    }
    return sum;
}

#ifdef __x86_64__
#include <immintrin.h>

typedef uint64_t four_words __attribute__((vector_size(32)));
#define MULTIPLY_LOW_HALVES(a, b) ((four_words)_mm256_mul_epu32((__m256i)(a), (__m256i)(b)))

/* The same terms, four at a time. AVX2 multiplies only 32 bits by 32, so hash_mix's product is made of four. */
__attribute__((target("avx2"))) static uint64_t sum_fours_of_blocks(const uint8_t *bytes, size_t count, uint64_t first)
{
    four_words sum = {0}, key = (first + (four_words){0, 2, 1, 3}) * KEY_STRIDE;
    for (; count; count -= 4, bytes += 4 * CONTENT_HASH_BLOCK, key += 4 * KEY_STRIDE) {
        __m256i front = _mm256_loadu_si256((const void *)bytes), back = _mm256_loadu_si256((const void *)(bytes + 32));
        four_words a = ((four_words)_mm256_unpacklo_epi64(front, back) + key) ^ HASH_SALT_A;
        four_words b = ((four_words)_mm256_unpackhi_epi64(front, back) - key) ^ HASH_SALT_B;
        four_words low = MULTIPLY_LOW_HALVES(a, b), middle = MULTIPLY_LOW_HALVES(a >> 32, b) + (low >> 32);
        four_words other_middle = MULTIPLY_LOW_HALVES(a, b >> 32) + (middle & UINT32_MAX);
        four_words high = MULTIPLY_LOW_HALVES(a >> 32, b >> 32) + (middle >> 32) + (other_middle >> 32);
        sum += high ^ (other_middle << 32 | (low & UINT32_MAX));
    }
    return sum[0] + sum[1] + sum[2] + sum[3];
}
#endif

static uint64_t sum_blocks(const uint8_t *bytes, size_t count, uint64_t first)
{
    uint64_t sum = 0;
    size_t done = 0;
#ifdef __x86_64__
    done = __builtin_cpu_supports("avx2") ? count / 4 * 4 : 0;
    sum = done ? sum_fours_of_blocks(bytes, done, first) : 0;
#endif
    return sum + sum_single_blocks(bytes + done * CONTENT_HASH_BLOCK, count - done, first + done);
}

/* How many bytes from this place on belong to a block that began before it. */
static size_t head_length(uint64_t place, size_t length)
{
    return MIN(length, -place % CONTENT_HASH_BLOCK);
}

void content_hasher_add_ends(struct content_hasher *content_hasher, const void *bytes, size_t length)
{
    if (!length)
        return;
    size_t held = content_hasher->size % CONTENT_HASH_BLOCK, head = head_length(content_hasher->size, length);
    size_t tail = (length - head) % CONTENT_HASH_BLOCK;
    memcpy(content_hasher->rest + held, bytes, head);
    if (held + head == CONTENT_HASH_BLOCK)
        content_hasher->sum += sum_blocks(content_hasher->rest, 1, content_hasher->size / CONTENT_HASH_BLOCK);
    memcpy(content_hasher->rest, (const uint8_t *)bytes + length - tail, tail);
    content_hasher->size += length;
}

uint64_t content_inner_terms(uint64_t place, const void *bytes, size_t length)
{
    size_t head = head_length(place, length), count = (length - head) / CONTENT_HASH_BLOCK;
    return count ? sum_blocks((const uint8_t *)bytes + head, count, (place + head) / CONTENT_HASH_BLOCK) : 0;
}

void content_hasher_add(struct content_hasher *content_hasher, const void *bytes, size_t length)
{
    content_hasher->sum += content_inner_terms(content_hasher->size, bytes, length);
    content_hasher_add_ends(content_hasher, bytes, length);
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
