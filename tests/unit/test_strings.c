#include "analyse/base/escape.h"
#include "analyse/model/strings.h"
#include "tests/unit/unit.h"

static void check_spellings(const char *raw, const char *plain, const char *json, const char *csv)
{
    struct memory *memory = memory_create(NULL);
    struct strings *strings = strings_create(memory);
    const struct string *string = strings_get(strings, strings_add_text(strings, raw));
    CU_ASSERT_STRING_EQUAL(string->text[SPELL_PLAIN], plain);
    CU_ASSERT_STRING_EQUAL(string->text[SPELL_JSON], json);
    CU_ASSERT_STRING_EQUAL(string->text[SPELL_CSV], csv);
    strings_destroy(strings);
    memory_destroy(memory);
}

TEST(text_stays_text_in_each_spelling)
{
    check_spellings("aten::add", "aten::add", "aten::add", "aten::add");
    check_spellings("\"1,2\"", "\"1,2\"", "\\\"1,2\\\"", "\"\"\"1,2\"\"\"");
    check_spellings("a\\\r\n\x01", "a\\\r\n\x01", "a\\\\\\r\\n\\u0001", "\"a\\\r\n\x01\"");
    check_spellings("=cmd()", "=cmd()", "=cmd()", "'=cmd()");
    check_spellings("-1;-1", "-1;-1", "-1;-1", "-1;-1");
    check_spellings("算\xED\xA0", "算\uFFFD\uFFFD", "算\uFFFD\uFFFD", "算\uFFFD\uFFFD");
}

TEST(equal_texts_share_an_id_across_pages)
{
    struct memory *memory = memory_create(NULL);
    struct strings *strings = strings_create(memory);
    struct string_cache cache = string_cache_for(strings);
    string_id first = strings_printf(strings, "%0300d", 0);
    for (int i = 0; i < 10000; i++)
        strings_printf(strings, "text %d", i);
    CU_ASSERT_EQUAL(strings_printf(strings, "%0300d", 0), first);
    CU_ASSERT_EQUAL(strlen(strings_text(strings, first)), 300);
    CU_ASSERT_EQUAL(string_cache_add(&cache, "text 9999", 9), strings_add_text(strings, "text 9999"));
    CU_ASSERT_NOT_EQUAL(strings_add_text(strings, ""), NO_STRING);
    memory_destroy(memory);
}

TEST(a_terminal_gets_no_control_character)
{
    struct buffer out = {.memory = memory_create(NULL)};
    escape_terminal(&out, "\x1b[2J算\xC2\x9B\xFF");
    CU_ASSERT_STRING_EQUAL(buffer_text(&out), "\\x1b[2J算\\xc2\\x9b\\xff");
    memory_destroy(out.memory);
}
