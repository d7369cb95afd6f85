/* Packed tables give back every bit, and damaged ones stay within their bytes. */
#include "analyse/model/packed_table.h"
#include "export/core/value.h"
#include "tests/unit/bare_profile.h"

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

static const struct facts FACTS;

static double random_real(uint64_t random)
{
    const double kinds[] = {real_of((int64_t)random),
                            (double)(random >> 40) / 1e6,
                            (double)(random >> 44) * 1e-6 + 0.1,
                            1.7e15 + (double)(random >> 50) / 4,
                            (double)(random >> 61),
                            -0.0,
                            NO_REAL,
                            INFINITY};
    return kinds[random % COUNT_OF(kinds)];
}

/* Rows repeat for a while, and texts come again and share their beginnings. */
static void add_random_rows(const struct profile *profile, size_t count)
{
    struct annotation_row row = {0};
    for (uint64_t i = 0; i < count; i++) {
        uint64_t random = hash_mix(i, 1), edge = (1ULL << random % 64) - random / 64 % 2;
        if (i % 100 < 60)
            row = (struct annotation_row){
                .start = (int64_t)((uint64_t)row.start + (random >> 8 & 1 ? edge : -edge)),
                .end = i % 3 ? (int64_t)random : NO_INTEGER,
                .thread = i % 2 ? NO_ID : (uint32_t)random,
                .level = (uint8_t)random,
                .name = i % 7 ? strings_printf(profile->strings, "步%.*s_%d", (int)(i % 3), "骤", (int)(random % 300))
                              : NO_STRING,
                .domain = strings_add(profile->strings, "a\0bc", random % 5),
                .value = random_real(random)};
        annotation_add(profile->annotation, row);
    }
}

static bool unpack(const struct buffer *bytes, size_t length, const struct profile *into)
{
    /* A block of just that size, so that a sanitizer sees each step beyond it. */
    const char *copy = memcpy(memory_alloc(into->memory, length, 1), bytes->bytes, length), *next = copy;
    struct packed_table packed;
    bool opens = packed_table_open(&packed, &TABLE_SCHEMAS[TABLE_annotation], &next, copy + length);
    if (opens) {
        table_resize(&into->annotation->any, packed.count);
        table_unpack(&packed, into->strings, &into->annotation->any, 0);
    }
    memory_free(into->memory, copy);
    return opens;
}

static bool is_same_value(const struct profile *a, row_id a_row, const struct profile *b, row_id b_row, size_t column)
{
    enum column_type type = TABLE_SCHEMAS[TABLE_annotation].columns[column].type;
    const void *left = (char *)table_column(&a->annotation->any, column) + a_row * column_width(type);
    const void *right = (char *)table_column(&b->annotation->any, column) + b_row * column_width(type);
    if (type != COLUMN_STR)
        return !memcmp(left, right, column_width(type));
    string_id ids[] = {*(const string_id *)left, *(const string_id *)right};
    const struct string *first = strings_get(a->strings, ids[0]), *second = strings_get(b->strings, ids[1]);
    return !ids[0] == !ids[1] && first->length[SPELL_PLAIN] == second->length[SPELL_PLAIN] &&
           !memcmp(first->text[SPELL_PLAIN], second->text[SPELL_PLAIN], first->length[SPELL_PLAIN]);
}

TEST(packed_rows_come_back_bit_for_bit_in_another_pool)
{
    enum { ROWS = 5000 };
    struct profile from = bare_profile(&FACTS), into = bare_profile(&FACTS);
    add_random_rows(&from, ROWS);
    intern(&into, "a text that shifts all ids");
    row_id backwards[ROWS];
    for (row_id i = 0; i < ROWS; i++)
        backwards[i] = ROWS - 1 - i;
    const row_id counts[] = {0, 1, 2, 100, ROWS};
    for (size_t i = 0; i < 2 * COUNT_OF(counts); i++) {
        const row_id *rows = i % 2 ? backwards : NULL;
        struct buffer bytes = {.memory = from.memory};
        table_pack(&from.annotation->any, from.strings, rows, counts[i / 2], &bytes);
        CU_ASSERT_FATAL(unpack(&bytes, bytes.length, &into) && into.annotation->count == counts[i / 2]);
        size_t wrong = 0;
        for (row_id row = 0; row < counts[i / 2]; row++)
            for (size_t column = 0; TABLE_SCHEMAS[TABLE_annotation].columns[column].name; column++)
                wrong += !is_same_value(&from, rows ? rows[row] : row, &into, row, column);
        CU_ASSERT_EQUAL(wrong, 0);
    }
    bare_profile_free(&from);
    bare_profile_free(&into);
}

TEST(damaged_packed_tables_are_refused_or_stay_small)
{
    struct profile from = bare_profile(&FACTS), into = bare_profile(&FACTS);
    add_random_rows(&from, 40);
    struct buffer bytes = {.memory = from.memory};
    table_pack(&from.annotation->any, from.strings, NULL, from.annotation->count, &bytes);
    size_t opened_though_cut = 0, most_rows = 0;
    for (size_t at = 0; at < bytes.length; at++) {
        opened_though_cut += unpack(&bytes, at, &into);
        char kept = bytes.bytes[at];
        for (const char *damage = "\x01\x10\x12\x7F\xFF"; *damage; damage++) {
            bytes.bytes[at] = *damage;
            if (unpack(&bytes, bytes.length, &into))
                most_rows = MAX(most_rows, into.annotation->count);
        }
        bytes.bytes[at] = kept;
    }
    CU_ASSERT_EQUAL(opened_though_cut, 0);
    CU_ASSERT(most_rows >= 40 && most_rows <= 16 * bytes.length);
    bare_profile_free(&from);
    bare_profile_free(&into);
}
