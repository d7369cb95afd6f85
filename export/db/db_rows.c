#include "export/db/db_rows.h"

#include "analyse/model/sort.h"
#include "export/core/rows.h"

static const row_id *rows_from(const struct db_rows *rows, size_t first, row_id room[BATCH_ROWS])
{
    if (rows->order)
        return rows->order + first;
    for (row_id i = 0; i < BATCH_ROWS; i++)
        room[i] = (row_id)first + i;
    return room;
}

static void fetch_rows(const void *context, size_t first, struct records *records)
{
    const struct db_rows *rows = context;
    row_id room[BATCH_ROWS];
    const row_id *batch = rows_from(rows, first, room);
    if (rows->keys)
        memcpy(records->rowids, rows->keys + first, records->count * sizeof *rows->keys);
    else
        for (size_t i = 0; i < BATCH_ROWS; i++)
            records->rowids[i] = rows->first_rowid + (int64_t)(first + i);
    for (const struct db_column *column = rows->columns; column < rows->columns + rows->column_count; column++) {
        if (column->is_key)
            records_add_constant(records, NO_INTEGER);
        else
            db_column_add(column, rows->string_ids, batch, records);
    }
}

static void fetch_enumerators(const void *context, size_t first, struct records *records)
{
    const struct db_rows *rows = context;
    records_add_constant(records, NO_INTEGER);
    records_add_mixed(records);
    for (size_t i = 0; i < records->count; i++) {
        const struct enumerator *item = &rows->enumeration[rows->order ? rows->order[first + i] : first + i];
        records->rowids[i] = item->value;
        record_set_text(records, i, item->name, strlen(item->name));
    }
}

void db_rows_copy(const struct db_rows *rows, size_t column, int64_t *out)
{
    row_id room[BATCH_ROWS];
    for (size_t first = 0; first < rows->run.count; first += BATCH_ROWS)
        db_column_integers(&rows->columns[column], rows->string_ids, rows_from(rows, first, room),
                           MIN(rows->run.count - first, BATCH_ROWS), out + first);
}

static void select_rows(struct db_rows *rows, const struct rows *selection, struct string_ids *ids)
{
    bool is_filtered = selection->test_count || selection->keeps_time, has_strings = false;
    for (size_t i = 0; i < rows->column_count; i++)
        has_strings |= rows->columns[i].gives == GIVES_STRING_ID;
    rows->run.count = is_filtered ? 0 : selection->total;
    if (is_filtered)
        rows->order = ALLOCATE(rows->profile.memory, row_id, selection->total);
    for (size_t first = 0; (is_filtered || has_strings) && first < selection->total; first += BATCH_ROWS) {
        row_id batch[BATCH_ROWS];
        size_t count = rows_batch(selection, first, batch);
        if (is_filtered) {
            memcpy(rows->order + rows->run.count, batch, count * sizeof *batch);
            rows->run.count += count;
        }
        for (size_t i = 0; i < rows->column_count; i++) {
            if (rows->columns[i].gives != GIVES_STRING_ID)
                continue;
            int64_t strings[BATCH_ROWS];
            db_column_strings(&rows->columns[i], batch, count, strings);
            string_ids_add(ids, strings, count);
        }
    }
    rows->string_ids = ids->ids;
}

static void sort_by_keys(struct db_rows *rows)
{
    struct memory *memory = rows->profile.memory;
    size_t count = rows->run.count;
    struct sort_item *items = ALLOCATE(memory, struct sort_item, count);
    rows->order = rows->order ? rows->order : rows_in_order(memory, count);
    for (size_t i = 0; i < count; i++)
        items[i] = (struct sort_item){signed_key(rows->keys[i]), rows->order[i]};
    sort_items(memory, items, count);
    for (size_t i = 0; i < count; i++) {
        rows->keys[i] = (int64_t)signed_key((int64_t)items[i].key);
        rows->order[i] = items[i].row;
    }
    for (size_t i = 0; i < rows->column_count; i++)
        rows->columns[i].value.takes_any_order = true;
    memory_free(memory, items);
}

/* As in SQLite, a row without a key gets the one after the highest so far. */
static bool order_by_keys(struct db_rows *rows, struct error *error)
{
    int64_t *keys = rows->keys, highest = NO_INTEGER;
    for (size_t i = 0; i < rows->run.count; i++) {
        if (keys[i] == NO_INTEGER)
            keys[i] = i ? highest + (highest < INT64_MAX) : 1;
        highest = MAX(highest, keys[i]);
    }
    if (!is_ascending(keys, rows->run.count))
        sort_by_keys(rows);
    for (size_t i = 1; i < rows->run.count; i++)
        if (keys[i] == keys[i - 1])
            return error_set(error, "two rows have the key %lld", (long long)keys[i]);
    return true;
}

static bool bind_enumeration(struct db_rows *rows, struct error *error)
{
    rows->run.fetch = fetch_enumerators;
    while (rows->enumeration[rows->run.count].name)
        rows->run.count++;
    rows->keys = ALLOCATE(rows->profile.memory, int64_t, rows->run.count);
    for (size_t i = 0; i < rows->run.count; i++)
        rows->keys[i] = rows->enumeration[i].value;
    return order_by_keys(rows, error);
}

bool db_rows_bind(struct db_rows *rows, const struct profile *profile, const struct db_view *view,
                  struct string_ids *ids, int64_t first_rowid, struct error *error)
{
    *rows = (struct db_rows){
        {.fetch = fetch_rows, .context = rows}, *profile, view->enumeration, .first_rowid = first_rowid};
    if (view->enumeration)
        return bind_enumeration(rows, error);
    struct rows selection = rows_bind(profile, &view->rows);
    if (!selection.total)
        return true;
    while (view->cells[rows->column_count].name)
        rows->column_count++;
    rows->columns = ALLOCATE(profile->memory, struct db_column, rows->column_count);
    for (size_t i = 0; i < rows->column_count; i++)
        rows->columns[i] = db_column_bind(&rows->profile, view->rows.table, &view->cells[i]);
    select_rows(rows, &selection, ids);
    for (size_t i = 0; i < rows->column_count; i++)
        if (rows->columns[i].is_key) {
            rows->keys = ALLOCATE(profile->memory, int64_t, rows->run.count);
            db_rows_copy(rows, i, rows->keys);
            return order_by_keys(rows, error);
        }
    return true;
}

void db_rows_free(struct db_rows *rows)
{
    memory_free(rows->profile.memory, rows->columns);
    memory_free(rows->profile.memory, rows->order);
    memory_free(rows->profile.memory, rows->keys);
}
