#include "analyse/base/utf16.h"
#include "tests/unit/unit.h"

/* a, U+540D and U+1F600, as the Unicode standard encodes them. */
#define LITTLE "a\0\x0D\x54\x3D\xD8\x00\xDE"
#define BIG "\0a\x54\x0D\xD8\x3D\xDE\x00"
#define UTF8 "a\xE5\x90\x8D\xF0\x9F\x98\x80"

TEST(utf16_may_be_cut_anywhere)
{
    struct memory *memory = memory_create(NULL);
    for (enum byte_order order = UTF16_LITTLE_ENDIAN; order <= UTF16_BIG_ENDIAN; order++) {
        const char *bytes = order == UTF16_BIG_ENDIAN ? BIG : LITTLE;
        for (size_t cut = 0; cut <= 8; cut++) {
            struct buffer out = {.memory = memory};
            size_t used = utf16_convert(&out, order, bytes, cut);
            CU_ASSERT_EQUAL(used + utf16_convert(&out, order, bytes + used, 8 - used), 8);
            CU_ASSERT_STRING_EQUAL(buffer_text(&out), UTF8);
        }
    }
    memory_destroy(memory);
}

TEST(long_utf16_keeps_every_character_wherever_it_lies)
{
    struct memory *memory = memory_create(NULL);
    struct buffer in = {.memory = memory}, out = in, expected = in;
    for (size_t i = 0; i < 5000; i++) {
        buffer_add(&in, BIG "\0b", 10);
        buffer_add_text(&expected, UTF8 "b");
    }
    CU_ASSERT_EQUAL(utf16_convert(&out, UTF16_BIG_ENDIAN, in.bytes, in.length), in.length);
    CU_ASSERT_STRING_EQUAL(buffer_text(&out), buffer_text(&expected));
    memory_destroy(memory);
}

TEST(half_a_surrogate_pair_costs_only_itself)
{
    struct memory *memory = memory_create(NULL);
    struct buffer out = {.memory = memory};
    CU_ASSERT_EQUAL(utf16_convert(&out, UTF16_LITTLE_ENDIAN, "x\0\x3D\xD8y\0z\0", 8), 8);
    CU_ASSERT_STRING_EQUAL(buffer_text(&out), "xyz");
    memory_destroy(memory);
}
