#include "export/db/db_index.h"

#include "analyse/model/sort.h"

#include <assert.h>

static void fetch_entries(const void *context, size_t first, struct records *records)
{
    const struct db_index *index = context;
    const row_id *rows = index->order + first;
    for (size_t column = 0; column <= index->column_count; column++) {
        int64_t *out = records_next_values(records);
        for (size_t i = 0; i < records->count; i++)
            out[i] = column < index->column_count ? index->values[column][rows[i]] : (int64_t)rows[i] + 1;
        records_add_integers(records);
    }
}

void db_index_begin(struct db_index *index, struct memory *memory, const struct db_view *view)
{
    *index = (struct db_index){memory, .run = {.fetch = fetch_entries, .context = index}};
    for (const char *name = view->index.columns; *name; name += *name == ',') {
        size_t length = strcspn(name, ","), column = 0;
        while (strncmp(view->cells[column].name, name, length) != 0 || view->cells[column].name[length] != ' ')
            column++;
        assert(index->column_count < MOST_INDEX_COLUMNS && ends_with(view->cells[column].name, " INTEGER"));
        index->columns[index->column_count++] = column;
        name += length;
    }
}

void db_index_add(struct db_index *index, const struct db_rows *rows)
{
    size_t first = index->run.count;
    assert(!rows->keys);
    index->run.count += rows->run.count;
    if (index->run.count >= NO_ROW)
        memory_exhausted(index->memory, "an index has outgrown 4,294,967,294 rows");
    for (size_t i = 0; rows->run.count && i < index->column_count; i++) {
        index->values[i] = memory_resize(index->memory, index->values[i], index->run.count, sizeof(int64_t));
        db_rows_copy(rows, index->columns[i], index->values[i] + first);
    }
}

/* NO_INTEGER comes first, as NULL must. */
void db_index_sort(struct db_index *index)
{
    index->order = rows_in_order(index->memory, index->run.count);
    for (size_t i = index->column_count; i--;)
        sort_rows_by_integer(index->memory, index->order, index->run.count, index->values[i]);
}

void db_index_free(struct db_index *index)
{
    for (size_t i = 0; i < index->column_count; i++)
        memory_free(index->memory, index->values[i]);
    memory_free(index->memory, index->order);
}
