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

/*
 * The same terms, LANES at a time. Vectors multiply only 32 bits by 32, so hash_mix's product is made of four. The
 * last arguments are the blocks in the order in which unpacking leaves them.
 */
#define SUM_OF_LANES(NAME, TARGET, LANES, PREFIX, VECTOR, ...)                                               \
    __attribute__((target(TARGET))) static uint64_t NAME(const uint8_t *bytes, size_t count, uint64_t first) \
    {                                                                                                        \
        typedef uint64_t words __attribute__((vector_size(8 * (LANES))));                                    \
        words sum = {0}, key = (first + (words){__VA_ARGS__}) * KEY_STRIDE;                                  \
        for (; count; count -= (LANES), bytes += 2 * sizeof(words), key += (LANES)*KEY_STRIDE) {             \
            VECTOR front, back;                                                                              \
            memcpy(&front, bytes, sizeof front);                                                             \
            memcpy(&back, bytes + sizeof front, sizeof back);                                                \
            words a = ((words)PREFIX##_unpacklo_epi64(front, back) + key) ^ HASH_SALT_A;                     \
            words b = ((words)PREFIX##_unpackhi_epi64(front, back) - key) ^ HASH_SALT_B;                     \
            VECTOR a_high = (VECTOR)(a >> 32), b_high = (VECTOR)(b >> 32);                                   \
            words low = (words)PREFIX##_mul_epu32((VECTOR)a, (VECTOR)b);                                     \
            words middle = (words)PREFIX##_mul_epu32(a_high, (VECTOR)b) + (low >> 32);                       \
            words other_middle = (words)PREFIX##_mul_epu32((VECTOR)a, b_high) + (middle & UINT32_MAX);       \
            words high = (words)PREFIX##_mul_epu32(a_high, b_high) + (middle >> 32) + (other_middle >> 32);  \
            sum += high ^ (other_middle << 32 | (low & UINT32_MAX));                                         \
        }                                                                                                    \
        uint64_t total = 0;                                                                                  \
        for (size_t lane = 0; lane < (LANES); lane++)                                                        \
            total += sum[lane];                                                                              \
        return total;                                                                                        \
    }
SUM_OF_LANES(sum_fours_of_blocks, "avx2", 4, _mm256, __m256i, 0, 2, 1, 3)
SUM_OF_LANES(sum_eights_of_blocks, "avx512f", 8, _mm512, __m512i, 0, 4, 1, 5, 2, 6, 3, 7)
#endif

static uint64_t sum_blocks(const uint8_t *bytes, size_t count, uint64_t first)
{
    uint64_t sum = 0;
    size_t done = 0;
#ifdef __x86_64__
    /* Processors from before VBMI lower their clock for AVX-512. */
    if (count >= 8 && __builtin_cpu_supports("avx512vbmi")) {
        done = count / 8 * 8;
        sum = sum_eights_of_blocks(bytes, done, first);
    }
    size_t more = __builtin_cpu_supports("avx2") ? (count - done) / 4 * 4 : 0;
    sum += more ? sum_fours_of_blocks(bytes + done * CONTENT_HASH_BLOCK, more, first + done) : 0;
    done += more;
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
