#include "export/query/store.h"

#include "analyse/base/escape.h"
#include "analyse/model/sort.h"
#include "export/core/rows.h"

#include <stdio.h>
#include <stdlib.h>

/* A column's value, cut behind the name of its table. */
struct column_path {
    char table[64];
    const char *value;
};

struct copier {
    struct store *store;
    const struct profile *profile;
    const struct row_source *source;
    struct key_map places; /* in `texts`, by the profile's id and whether it is cleaned */
    struct buffer text;
};

struct store store_empty(struct memory *memory)
{
    struct store store = {memory, .texts = byte_map_empty(memory)};
    while (FLAT_TABLES[store.table_count].name)
        store.table_count++;
    store.tables = ALLOCATE(memory, struct stored_table, store.table_count);
    for (size_t i = 0; i < store.table_count; i++)
        for (store.tables[i].flat = &FLAT_TABLES[i]; FLAT_TABLES[i].columns[store.tables[i].column_count].name;)
            store.tables[i].column_count++;
    return store;
}

int store_column_named(const struct stored_table *table, const char *name)
{
    for (int column = 0; column < table->column_count; column++)
        if (text_equal(table->flat->columns[column].name, name))
            return column;
    return NO_COLUMN;
}

static bool is_wanted(const struct stored_table *table, int column)
{
    return table->wanted_columns >> column & 1;
}

static struct column_path path_of(const struct flat_column *column)
{
    struct column_path path = {.value = strchr(column->value, '.') + 1};
    snprintf(path.table, sizeof path.table, "%.*s", (int)(path.value - 1 - column->value), column->value);
    return path;
}

void store_declare(const struct store *store, unsigned traits, struct table_set *reads)
{
    for (const struct stored_table *table = store->tables; table < store->tables + store->table_count; table++) {
        if (!table->is_wanted || table->flat->is_of_jobs || !selection_declare(&table->flat->rows, traits, reads))
            continue;
        for (int column = 0; column < table->column_count; column++) {
            if (!is_wanted(table, column) || !table->flat->columns[column].value)
                continue;
            struct column_path path = path_of(&table->flat->columns[column]);
            table_set_add(reads, path.table);
            value_declare(path.table, path.value, reads);
        }
    }
}

static uint32_t place_of_text(struct store *store, const char *text, size_t length)
{
    return (uint32_t)(byte_map_at(&store->texts, text, length) - store->texts.entries);
}

/* Returns the place plus 1, or 0 for none. */
static uint32_t import_text(struct copier *copier, const char *text, bool is_vendors)
{
    struct buffer *clean = &copier->text;
    clean->length = 0;
    for (; *text; text++)
        if (!is_vendors || !strchr("\"\r\n", *text))
            buffer_add(clean, text, 1);
    text = buffer_text(clean);
    bool is_none = is_vendors && (!text[strspn(text, ";")] || text_equal(text, "N/A"));
    return is_none ? 0 : place_of_text(copier->store, text, clean->length) + 1;
}

static int64_t cell_of(struct copier *copier, const struct flat_column *column, enum value_type type, int64_t bits)
{
    if (bits == NO_INTEGER || column->type == FLAT_REAL)
        return bits;
    if (type == VALUE_STRING) {
        if (column->reading == READ_KNOWN && text_equal(text_of(copier->profile, (string_id)bits), column->names->name))
            return NO_INTEGER;
        bool is_vendors = column->reading == READ_VENDORS;
        uint32_t *place = key_map_at(&copier->places, key_of_pair(is_vendors, (string_id)bits));
        if (*place == KEY_ABSENT)
            *place = import_text(copier, text_of(copier->profile, (string_id)bits), is_vendors);
        return *place ? (int64_t)*place - 1 : NO_INTEGER;
    }
    if (type == VALUE_REAL) {
        double real = real_of(bits) * (column->reading == READ_MS ? 1e6 : 1);
        return fabs(real) < 9e18 ? llround(real) : NO_INTEGER;
    }
    if ((column->reading == READ_COUNT && !bits) || (column->reading == READ_NUMBER && (bits < 0 || bits == NO_ID)))
        return NO_INTEGER;
    return bits + (column->reading == READ_ROW ? copier->source->capture * FLAT_IDS_A_CAPTURE : 0);
}

static int64_t cell_of_source(struct copier *copier, enum flat_reading reading)
{
    const struct row_source *source = copier->source;
    if (reading != READ_PATH)
        return reading == READ_CAPTURE ? source->capture : source->rank < 0 ? NO_INTEGER : source->rank;
    const char *path = *source->path ? source->path : ".";
    copier->text.length = 0;
    escape_utf8(&copier->text, path, strlen(path));
    return place_of_text(copier->store, copier->text.bytes, copier->text.length);
}

static void copy_column(struct copier *copier, const struct flat_column *column, const row_id *rows, size_t count,
                        int64_t *cells)
{
    if (!column->value) {
        int64_t cell = cell_of_source(copier, column->reading);
        for (size_t i = 0; i < count; i++)
            cells[i] = cell;
        return;
    }
    struct column_path path = path_of(column);
    struct value value =
        cell_bind(copier->profile, path.table, &(struct cell){.value = path.value, .names = column->names});
    /* A table that is row for row with another is empty where it has nothing to say. */
    if (!copier->profile->tables[table_named(path.table, strlen(path.table))]->count)
        value = value_bind(copier->profile, path.table, "");
    for (size_t first = 0; first < count; first += BATCH_ROWS) {
        size_t batch = MIN(BATCH_ROWS, count - first);
        value_fetch(&value, rows + first, batch, cells + first);
        for (size_t i = first; i < first + batch; i++)
            cells[i] = cell_of(copier, column, value.type, cells[i]);
    }
}

static void copy_table(struct copier *copier, struct stored_table *table)
{
    struct memory *memory = copier->store->memory;
    struct rows selected = rows_bind(copier->profile, &table->flat->rows);
    row_id *rows = ALLOCATE(copier->profile->memory, row_id, (size_t)selected.total + BATCH_ROWS);
    size_t count = 0;
    for (size_t first = 0; first < selected.total; first += BATCH_ROWS)
        count += rows_batch(&selected, first, rows + count);
    if (table->count + count >= NO_ROW)
        memory_exhausted(memory, "a table has more than 4,294,967,294 rows; choose fewer ranks or steps");
    size_t had = table->capacity;
    for (int column = 0; count && column < table->column_count; column++) {
        if (!is_wanted(table, column))
            continue;
        table->capacity = had;
        table->cells[column] =
            memory_grow(memory, table->cells[column], &table->capacity, table->count + count, sizeof(int64_t));
        copy_column(copier, &table->flat->columns[column], rows, count, table->cells[column] + table->count);
    }
    table->count += count;
    memory_free(copier->profile->memory, rows);
}

void store_add(struct store *store, const struct profile *profile, const struct row_source *source, bool of_jobs)
{
    struct copier copier = {store, profile, source, {.memory = profile->memory}, {.memory = profile->memory}};
    for (struct stored_table *table = store->tables; table < store->tables + store->table_count; table++)
        if (table->is_wanted && table->flat->is_of_jobs == of_jobs &&
            (of_jobs || condition_holds(table->flat->rows.only, profile->facts->traits)))
            copy_table(&copier, table);
    key_map_free(&copier.places);
    buffer_free(&copier.text);
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp((*(const struct byte_entry *const *)a)->key, (*(const struct byte_entry *const *)b)->key);
}

void store_finish(struct store *store)
{
    struct byte_entry *entries = store->texts.entries;
    store->dictionary = ALLOCATE(store->memory, const struct byte_entry *, store->texts.count);
    for (size_t i = 0; i < store->texts.count; i++)
        store->dictionary[i] = &entries[i];
    qsort((void *)store->dictionary, store->texts.count, sizeof(void *), compare_texts);
    for (size_t i = 0; i < store->texts.count; i++)
        entries[store->dictionary[i] - entries].value = (uint32_t)i;
    for (struct stored_table *table = store->tables; table < store->tables + store->table_count; table++) {
        for (int column = 0; column < table->column_count; column++) {
            int64_t *cells = table->flat->columns[column].type == FLAT_TEXT ? table->cells[column] : NULL;
            for (size_t row = 0; cells && row < table->count; row++)
                cells[row] = cells[row] == NO_INTEGER ? NO_INTEGER : (int64_t)entries[cells[row]].value;
        }
    }
    store->is_finished = true;
}

int64_t store_find_text(const struct store *store, const char *text, size_t length)
{
    const struct byte_entry *entry = byte_map_find(&store->texts, text, length);
    return entry ? (int64_t)entry->value : NO_INTEGER;
}
