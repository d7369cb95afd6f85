#include "analyse/model/rank_digest.h"

#include <zlib.h>

#define MAGIC "NPUPSUM\n"
#define MAGIC_BYTES (sizeof MAGIC - 1)
#define FORMAT 1
#define WORD sizeof(uint32_t)
#define HEAD_BYTES (MAGIC_BYTES + 2 * WORD)

#define DIGEST(name) " " #name
const char DIGEST_TABLES[] = ""
#include "schemas/digest.def"
    ;
#undef DIGEST

#define DIGEST(name) TABLE_##name,
static const enum table_id TABLES[] = {
#include "schemas/digest.def"
};

struct reading {
    const char *next, *end;
};

static uint32_t add_to_checksum(uint32_t checksum, const void *bytes, size_t length)
{
    return (uint32_t)crc32_z(checksum, bytes, length);
}

static uint32_t layout_checksum(void)
{
    uint32_t checksum = 0;
    for (size_t i = 0; i < COUNT_OF(TABLES); i++) {
        const struct table_schema *schema = &TABLE_SCHEMAS[TABLES[i]];
        checksum = add_to_checksum(checksum, schema->name, strlen(schema->name));
        for (const struct column_schema *column = schema->columns; column->name; column++) {
            checksum = add_to_checksum(checksum, column->name, strlen(column->name));
            checksum = add_to_checksum(checksum, &(uint8_t){column->type}, 1);
        }
    }
    return checksum;
}

static void add_word(struct buffer *out, uint32_t word)
{
    buffer_add(out, &word, WORD);
}

static uint32_t word_at(const char *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, WORD);
    return word;
}

static void encode_strings(const struct profile *profile, const string_id *ids, row_id count, struct key_map *numbers,
                           struct buffer *texts, struct buffer *out)
{
    for (row_id row = 0; row < count; row++) {
        size_t known = numbers->count;
        add_word(out, ids[row] == NO_STRING ? 0 : key_map_number(numbers, ids[row]) + 1);
        if (numbers->count == known)
            continue;
        const struct string *string = strings_get(profile->strings, ids[row]);
        add_word(texts, string->length[SPELL_PLAIN]);
        buffer_add(texts, string->text[SPELL_PLAIN], string->length[SPELL_PLAIN]);
    }
}

void digest_encode(const struct profile *profile, struct buffer *out)
{
    struct key_map numbers = {.memory = profile->memory};
    struct buffer texts = {.memory = profile->memory};
    buffer_add_text(out, MAGIC);
    add_word(out, FORMAT);
    add_word(out, layout_checksum());
    for (size_t i = 0; i < COUNT_OF(TABLES); i++) {
        const struct table *table = profile->tables[TABLES[i]];
        const struct column_schema *columns = table->schema->columns;
        add_word(out, table->count);
        for (size_t column = 0; columns[column].name; column++) {
            if (columns[column].type == COLUMN_STR)
                encode_strings(profile, table_column(table, column), table->count, &numbers, &texts, out);
            else
                buffer_add(out, table_column(table, column), table->count * column_width(columns[column].type));
        }
    }
    add_word(out, (uint32_t)numbers.count);
    buffer_add(out, texts.bytes, texts.length);
    add_word(out, add_to_checksum(0, out->bytes, out->length));
    buffer_free(&texts);
    key_map_free(&numbers);
}

bool digest_check(const struct buffer *bytes, uint32_t *checksum, struct error *error)
{
    if (bytes->length < HEAD_BYTES + WORD || memcmp(bytes->bytes, MAGIC, MAGIC_BYTES) != 0)
        return error_set(error, "it is not a summary");
    if (word_at(bytes->bytes + MAGIC_BYTES) != FORMAT ||
        word_at(bytes->bytes + MAGIC_BYTES + WORD) != layout_checksum())
        return error_set(error, "another release wrote it");
    *checksum = word_at(bytes->bytes + bytes->length - WORD);
    return *checksum == add_to_checksum(0, bytes->bytes, bytes->length - WORD) ||
           error_set(error, "its checksum is wrong");
}

/* NULL if there are not that many left. */
static const char *take(struct reading *reading, size_t bytes)
{
    if (bytes > (size_t)(reading->end - reading->next))
        return NULL;
    reading->next += bytes;
    return reading->next - bytes;
}

static bool take_count(struct reading *reading, uint32_t *count)
{
    const char *word = take(reading, WORD);
    *count = word ? word_at(word) : 0;
    return word && *count <= (size_t)(reading->end - reading->next);
}

static bool decode_table(struct reading *reading, struct table *table)
{
    uint32_t rows;
    if (!take_count(reading, &rows))
        return false;
    table_resize(table, rows);
    for (size_t column = 0; rows && table->schema->columns[column].name; column++) {
        size_t bytes = rows * column_width(table->schema->columns[column].type);
        const char *values = take(reading, bytes);
        if (!values)
            return false;
        memcpy(table_column(table, column), values, bytes);
    }
    return true;
}

static bool renumber_strings(const struct table *table, const string_id *ids, uint32_t count)
{
    for (size_t column = 0; table->schema->columns[column].name; column++) {
        string_id *values = table_column(table, column);
        for (row_id row = 0; table->schema->columns[column].type == COLUMN_STR && row < table->count; row++) {
            if (values[row] > count)
                return false;
            values[row] = ids[values[row]];
        }
    }
    return true;
}

static bool decode_strings(struct reading *reading, const struct profile *profile)
{
    uint32_t count, length;
    bool is_whole = take_count(reading, &count);
    string_id *ids = ALLOCATE(profile->memory, string_id, is_whole ? (size_t)count + 1 : 0);
    for (size_t number = 1; is_whole && number <= count; number++) {
        is_whole = take_count(reading, &length);
        if (is_whole)
            ids[number] = strings_add(profile->strings, take(reading, length), length);
    }
    for (size_t i = 0; is_whole && i < COUNT_OF(TABLES); i++)
        is_whole = renumber_strings(profile->tables[TABLES[i]], ids, count);
    memory_free(profile->memory, ids);
    return is_whole;
}

static const struct facts *restore_facts(const struct profile *profile)
{
    const struct identity_table *who = profile->identity;
    struct facts *facts = ALLOCATE(profile->memory, struct facts, 1);
    *facts = (struct facts){.traits = *who->traits,
                            .rank = *who->rank,
                            .pid = *who->pid,
                            .process_name = text_of(profile, *who->process_name),
                            .host_name = text_of(profile, *who->host_name),
                            .host_uid = text_of(profile, *who->host_uid),
                            .cann_version = text_of(profile, *who->cann_version),
                            .torch_npu_version = text_of(profile, *who->torch_npu_version),
                            .level = text_of(profile, *who->level),
                            .start = *who->start,
                            .end = *who->end,
                            .devices = ALLOCATE(profile->memory, struct device_facts, profile->device->count)};
    for (row_id row = 0; row < profile->device->count; row++)
        if (profile->device->id[row] >= 0)
            facts->devices[facts->device_count++] = (struct device_facts){
                .id = (uint32_t)profile->device->id[row], .start = facts->start, .end = facts->end};
    return facts;
}

bool digest_decode(const struct buffer *bytes, struct memory *memory, struct strings *strings, struct profile *profile,
                   struct error *error)
{
    *profile = (struct profile){.memory = memory, .strings = strings};
    struct reading reading = {bytes->bytes + HEAD_BYTES, bytes->bytes + bytes->length - WORD};
    bool is_whole = true;
    for (size_t i = 0; is_whole && i < COUNT_OF(TABLES); i++) {
        profile->tables[TABLES[i]] = table_create(memory, &TABLE_SCHEMAS[TABLES[i]]);
        is_whole = decode_table(&reading, profile->tables[TABLES[i]]);
    }
    if (!is_whole || !decode_strings(&reading, profile) || profile->identity->count != 1 ||
        profile->collective_role->count != profile->collective->count ||
        profile->collective_direction->count != profile->collective->count)
        return error_set(error, "its tables are cut short");
    profile->facts = restore_facts(profile);
    return true;
}
