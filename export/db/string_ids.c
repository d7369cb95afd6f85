#include "export/db/string_ids.h"

static void enlarge(struct string_ids *ids, size_t needed)
{
    size_t capacity = MAX(2 * needed, 1024);
    uint32_t *larger = ALLOCATE(ids->memory, uint32_t, capacity);
    if (ids->ids)
        memcpy(larger, ids->ids, ids->capacity * sizeof *larger);
    ids->outgrown[ids->outgrown_count++] = ids->ids;
    ids->ids = larger;
    ids->capacity = capacity;
}

void string_ids_add(struct string_ids *ids, const int64_t *strings, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t string = (size_t)strings[i];
        if (string < ids->capacity ? ids->ids[string] : strings[i] == NO_INTEGER)
            continue;
        if (string >= ids->capacity)
            enlarge(ids, string + 1);
        ids->numbered =
            memory_grow(ids->memory, ids->numbered, &ids->numbered_capacity, ids->count + 1, sizeof *ids->numbered);
        ids->numbered[ids->count++] = (string_id)string;
        ids->ids[string] = (uint32_t)ids->count;
    }
}

static void fetch_strings(const void *context, size_t first, struct records *records)
{
    const struct string_ids *ids = context;
    records_add_constant(records, NO_INTEGER);
    records_add_mixed(records);
    for (size_t row = 0; row < records->count; row++) {
        const struct string *string = strings_get(ids->strings, ids->numbered[first + row]);
        records->rowids[row] = (int64_t)(first + row);
        record_set_text(records, row, string->text[SPELL_PLAIN], string->length[SPELL_PLAIN]);
    }
}

struct btree_run string_ids_run(const struct string_ids *ids)
{
    return (struct btree_run){ids->count, fetch_strings, .context = ids};
}

void string_ids_free(struct string_ids *ids)
{
    while (ids->outgrown_count)
        memory_free(ids->memory, ids->outgrown[--ids->outgrown_count]);
    memory_free(ids->memory, ids->ids);
    memory_free(ids->memory, ids->numbered);
}
