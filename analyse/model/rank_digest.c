#include "analyse/model/rank_digest.h"

#include "analyse/model/packed_table.h"

#include <assert.h>
#include <zlib.h>

#define MAGIC "NPUPSUM\n"
#define MAGIC_BYTES (sizeof MAGIC - 1)
#define FORMAT 2
#define WORD sizeof(uint32_t)
#define HEAD_BYTES (MAGIC_BYTES + 2 * WORD)

#define DIGEST(name) " " #name
#define DIGEST_ON_DEMAND DIGEST
const char DIGEST_TABLES[] = ""
#include "schemas/digest.def"
    ;
#undef DIGEST
#undef DIGEST_ON_DEMAND

#define DIGEST(name) {TABLE_##name, false},
#define DIGEST_ON_DEMAND(name) {TABLE_##name, true},
static const struct {
    enum table_id id;
    bool is_on_demand;
} TABLES[] = {
#include "schemas/digest.def"
};

static uint32_t add_to_checksum(uint32_t checksum, const void *bytes, size_t length)
{
    return (uint32_t)crc32_z(checksum, bytes, length);
}

static uint32_t layout_checksum(void)
{
    uint32_t checksum = 0;
    for (size_t i = 0; i < COUNT_OF(TABLES); i++) {
        const struct table_schema *schema = &TABLE_SCHEMAS[TABLES[i].id];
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

void digest_encode(const struct profile *profile, struct buffer *out)
{
    buffer_add_text(out, MAGIC);
    add_word(out, FORMAT);
    add_word(out, layout_checksum());
    for (size_t i = 0; i < COUNT_OF(TABLES); i++) {
        const struct table *table = profile->tables[TABLES[i].id];
        table_pack(table, profile->strings, NULL, table->count, out);
    }
    add_word(out, add_to_checksum(0, out->bytes, out->length));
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

struct digest_store digest_store_create(struct memory *memory)
{
    return (struct digest_store){strings_create(memory), {memory, .is_cold = true}, {memory, .is_cold = true}};
}

static struct table *unpack_within(void *room, const struct packed_table *packed, const struct profile *profile,
                                   uint64_t columns)
{
    struct table *table = table_within(room, profile->memory, packed->schema, packed->count, columns);
    table_unpack(packed, profile->strings, table, 0);
    return table;
}

bool digest_decode(const struct buffer *bytes, struct digest_store *store, struct job_rank *rank, struct error *error)
{
    struct profile *profile = &rank->profile;
    *profile = (struct profile){.memory = store->tables.memory, .strings = store->strings};
    struct packed_table *packed = arena_alloc(&store->tables, COUNT_OF(TABLES) * sizeof *packed);
    rank->packed = packed;
    const char *next = bytes->bytes + HEAD_BYTES, *end = bytes->bytes + bytes->length - WORD;
    for (size_t i = 0; i < COUNT_OF(TABLES); i++, packed++) {
        if (!packed_table_open(packed, &TABLE_SCHEMAS[TABLES[i].id], &next, end))
            return error_set(error, "its tables are cut short");
        if (TABLES[i].is_on_demand) {
            packed->columns = arena_copy(&store->packed, packed->columns, (size_t)(next - packed->columns));
            continue;
        }
        void *room = arena_alloc(&store->tables, table_room(packed->schema, packed->count, EVERY_COLUMN));
        profile->tables[TABLES[i].id] = unpack_within(room, packed, profile, EVERY_COLUMN);
        packed->columns = NULL;
    }
    row_id collectives = rank_rows(rank, TABLE_collective);
    if (profile->identity->count != 1 || rank_rows(rank, TABLE_collective_role) != collectives ||
        rank_rows(rank, TABLE_collective_direction) != collectives)
        return error_set(error, "its tables are cut short");
    profile->facts = restore_facts(profile);
    return true;
}

static size_t place_of(enum table_id table)
{
    size_t place = 0;
    while (place < COUNT_OF(TABLES) && TABLES[place].id != table)
        place++;
    assert(place < COUNT_OF(TABLES));
    return place;
}

row_id rank_rows(const struct job_rank *rank, enum table_id table)
{
    return rank->packed ? rank->packed[place_of(table)].count : rank->profile.tables[table]->count;
}

/* Of a rank that is still being analysed. The heads are copies, for rank_unload to free. */
static struct profile lend_tables(struct profile profile)
{
    for (size_t i = 0; i < COUNT_OF(TABLES); i++) {
        struct table **table = &profile.tables[TABLES[i].id];
        if (TABLES[i].is_on_demand && *table)
            *table = table_slice(*table, 0, (*table)->count);
    }
    return profile;
}

struct profile rank_load(const struct job_rank *rank, struct strings *strings, const char *names)
{
    if (!rank->packed)
        return lend_tables(rank->profile);
    uint64_t columns[COUNT_OF(TABLES)] = {0};
    for (size_t length; *(names += strspn(names, " ")); names += length) {
        size_t dot = strcspn(names, " .");
        enum table_id table = table_named(names, dot);
        length = strcspn(names, " ");
        columns[place_of(table)] |=
            dot == length ? EVERY_COLUMN : 1ULL << MIN(column_named(table, names + dot + 1, length - dot - 1), 63);
    }
    struct profile loaded = rank->profile;
    if (strings != loaded.strings)
        loaded = (struct profile){loaded.memory, strings, .facts = loaded.facts};
    for (size_t i = 0; i < COUNT_OF(TABLES); i++) {
        const struct packed_table *packed = &rank->packed[i];
        if (!columns[i] || !TABLES[i].is_on_demand)
            continue;
        void *room = memory_alloc(loaded.memory, table_room(packed->schema, packed->count, columns[i]), 1);
        loaded.tables[TABLES[i].id] = unpack_within(room, packed, &loaded, columns[i]);
    }
    return loaded;
}

void rank_unload(struct profile *loaded)
{
    for (size_t i = 0; i < COUNT_OF(TABLES); i++)
        if (TABLES[i].is_on_demand) {
            memory_free(loaded->memory, loaded->tables[TABLES[i].id]);
            loaded->tables[TABLES[i].id] = NULL;
        }
}
