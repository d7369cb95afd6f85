#include "analyse/model/strings.h"

#include "analyse/base/escape.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

#define PAGE_STRINGS (1U << STRING_PAGE_BITS)
#define MOST_PAGES (1U << 15)

struct strings_writer {
    struct memory *memory;
    pthread_mutex_t lock;
    struct byte_map ids;
    struct arena spellings;
    struct buffer clean, escaped;
    uint32_t count;
};

static void spell(struct strings_writer *writer, struct string *string, enum spelling spelling,
                  void (*escape)(struct buffer *, const char *, size_t))
{
    writer->escaped.length = 0;
    escape(&writer->escaped, string->text[SPELL_PLAIN], string->length[SPELL_PLAIN]);
    if (writer->escaped.length > UINT32_MAX)
        memory_exhausted(writer->memory, "a text is longer than 4 GiB");
    string->length[spelling] = (uint32_t)writer->escaped.length;
    bool unchanged = string->length[spelling] == string->length[SPELL_PLAIN];
    string->text[spelling] = unchanged ? string->text[SPELL_PLAIN]
                                       : arena_copy(&writer->spellings, writer->escaped.bytes, writer->escaped.length);
}

static string_id store(struct strings *strings, const char *text, uint32_t length)
{
    struct strings_writer *writer = strings->writer;
    string_id id = writer->count++;
    if (id / PAGE_STRINGS == MOST_PAGES)
        memory_exhausted(writer->memory, "more than 134 million distinct texts");
    if (id % PAGE_STRINGS == 0)
        strings->pages[id / PAGE_STRINGS] = ALLOCATE(writer->memory, struct string, PAGE_STRINGS);
    struct string *string = &strings->pages[id / PAGE_STRINGS][id % PAGE_STRINGS];
    string->text[SPELL_PLAIN] = text;
    string->length[SPELL_PLAIN] = length;
    spell(writer, string, SPELL_JSON, escape_json);
    spell(writer, string, SPELL_CSV, escape_csv);
    return id;
}

struct strings *strings_create(struct memory *memory)
{
    struct strings *strings = ALLOCATE(memory, struct strings, 1);
    strings->pages = ALLOCATE(memory, struct string *, MOST_PAGES);
    strings->writer = ALLOCATE(memory, struct strings_writer, 1);
    *strings->writer = (struct strings_writer){.memory = memory,
                                               .lock = PTHREAD_MUTEX_INITIALIZER,
                                               .ids = byte_map_empty(memory),
                                               .spellings = {.memory = memory},
                                               .clean = {.memory = memory},
                                               .escaped = {.memory = memory}};
    store(strings, arena_copy(&strings->writer->spellings, "", 0), 0);
    return strings;
}

void strings_destroy(struct strings *strings)
{
    struct strings_writer *writer = strings->writer;
    struct memory *memory = writer->memory;
    for (uint32_t id = 0; id < writer->count; id += PAGE_STRINGS)
        memory_free(memory, strings->pages[id / PAGE_STRINGS]);
    byte_map_free(&writer->ids);
    arena_free(&writer->spellings);
    buffer_free(&writer->clean);
    buffer_free(&writer->escaped);
    memory_free(memory, writer);
    memory_free(memory, strings->pages);
    memory_free(memory, strings);
}

string_id strings_add(struct strings *strings, const char *bytes, size_t length)
{
    struct strings_writer *writer = strings->writer;
    pthread_mutex_lock(&writer->lock);
    writer->clean.length = 0;
    escape_utf8(&writer->clean, bytes, length);
    struct byte_entry *entry = byte_map_at(&writer->ids, writer->clean.bytes, writer->clean.length);
    if (entry->value == KEY_ABSENT)
        entry->value = store(strings, entry->key, entry->length);
    string_id id = entry->value;
    pthread_mutex_unlock(&writer->lock);
    return id;
}

string_id strings_add_text(struct strings *strings, const char *text)
{
    return strings_add(strings, text, strlen(text));
}

string_id strings_printf(struct strings *strings, const char *format, ...)
{
    struct buffer text = {.memory = strings->writer->memory};
    int length = 255;
    while ((size_t)length >= text.capacity) {
        buffer_room(&text, (size_t)length + 1);
        va_list arguments;
        va_start(arguments, format);
        length = vsnprintf(text.bytes, text.capacity, format, arguments);
        va_end(arguments);
        length = MAX(length, 0);
    }
    string_id id = strings_add(strings, text.bytes, (size_t)length);
    buffer_free(&text);
    return id;
}

struct string_cache string_cache_for(struct strings *strings)
{
    return (struct string_cache){strings, byte_map_empty(strings->writer->memory)};
}

string_id string_cache_add(struct string_cache *cache, const void *bytes, size_t length)
{
    struct byte_entry *entry = byte_map_at(&cache->seen, bytes, length);
    if (entry->value == KEY_ABSENT)
        entry->value = strings_add(cache->strings, bytes, length);
    return entry->value;
}

void string_cache_free(struct string_cache *cache)
{
    byte_map_free(&cache->seen);
}
