/*
 * The string pool: each distinct text once, as valid UTF-8, with its JSON and CSV spellings made once.
 *
 * Any thread may add and read. Equal texts have equal ids, but which id a text gets depends on timing: never let an
 * id decide an order or appear in an output. Texts never move, and live as long as the pool.
 */
#ifndef MODEL_STRINGS_H
#define MODEL_STRINGS_H

#include "analyse/base/byte_map.h"

typedef uint32_t string_id;
/* No text at all, which is not the empty text. It reads as "". */
#define NO_STRING ((string_id)0)

enum spelling { SPELL_PLAIN, SPELL_JSON /* without the quotes */, SPELL_CSV, SPELLING_COUNT };

/* Every spelling has a terminator and can be read in whole blocks of ARENA_OVERREAD bytes. */
struct string {
    const char *text[SPELLING_COUNT];
    uint32_t length[SPELLING_COUNT];
};

#define STRING_PAGE_BITS 12

struct strings {
    struct string **pages;
    struct strings_writer *writer;
};

struct strings *strings_create(struct memory *memory);
void strings_destroy(struct strings *strings);

/* Takes any bytes. These lock the pool: in a loop over records, use a string_cache. */
string_id strings_add(struct strings *strings, const char *bytes, size_t length);
string_id strings_add_text(struct strings *strings, const char *text);
string_id strings_printf(struct strings *strings, const char *format, ...) __attribute__((format(printf, 2, 3)));

static inline const struct string *strings_get(const struct strings *strings, string_id id)
{
    return &strings->pages[id >> STRING_PAGE_BITS][id & ((1U << STRING_PAGE_BITS) - 1)];
}

static inline const char *strings_text(const struct strings *strings, string_id id)
{
    return strings_get(strings, id)->text[SPELL_PLAIN];
}

/* One thread's memory of what it has added. The owner calls string_cache_free. */
struct string_cache {
    struct strings *strings;
    struct byte_map seen;
};

struct string_cache string_cache_for(struct strings *strings);
string_id string_cache_add(struct string_cache *cache, const void *bytes, size_t length);
void string_cache_free(struct string_cache *cache);

#endif
