/*
 * The writer of every database. Each view is a step, which numbers its strings and sets pages aside for its rows; that
 * is all that must happen in order. The pages are written aside, while the next steps go on. The last step adds what
 * depends on all others: the indexes, STRING_IDS, the upper pages of each tree, and the schema.
 *
 * A step may be repeated with other rows once it has been written aside, so that a table need never be in memory whole.
 */
#include "export/core/output.h"
#include "export/core/rows.h"
#include "export/db/db_index.h"

struct db_table {
    const char *name;
    const struct cell *cells;      /* NULL until it exists */
    const struct db_view *indexed; /* the view that declares its index, or NULL */
    struct btree tree;
    size_t row_count;
    struct db_index index;
};

/* A row of sqlite_schema. */
struct schema_entry {
    const char *type, *name, *table;
    uint32_t root;
    char *sql;
};

struct database {
    struct page_file file;
    struct string_ids string_ids;
    struct db_table *tables;  /* at the index of their first views; STRING_IDS at that of the last step */
    struct db_rows **pending; /* for each step, until it is written aside */
    struct schema_entry *schema;
    size_t schema_count;
};

static size_t count_steps(const struct output *output)
{
    const struct db_view *views = output->views;
    size_t count = 0;
    while (views[count].name)
        count++;
    return count + 1;
}

static void declare_view(const struct output *output, size_t step, unsigned traits, struct table_set *reads)
{
    const struct db_view *view = (const struct db_view *)output->views + step;
    if (selection_declare(&view->rows, traits, reads))
        cells_declare(view->rows.table, view->cells, traits, reads);
}

static size_t first_view_of_table(const struct db_view *views, size_t step)
{
    while (step && text_equal(views[step - 1].name, views[step].name))
        step--;
    return step;
}

static struct database *open_database(struct export *export)
{
    struct memory *memory = export->profile->memory;
    const struct db_view *views = export->output->views;
    size_t steps = count_steps(export->output);
    struct database *database = ALLOCATE(memory, struct database, 1);
    database->file = (struct page_file){memory, &export->sink, .lock = PTHREAD_MUTEX_INITIALIZER};
    database->string_ids = (struct string_ids){memory, .strings = export->profile->strings};
    database->tables = ALLOCATE(memory, struct db_table, steps);
    database->pending = ALLOCATE(memory, struct db_rows *, steps);
    database->schema = ALLOCATE(memory, struct schema_entry, 2 * steps);
    for (size_t step = 0; step < steps; step++) {
        database->tables[step] = (struct db_table){views[step].name, .tree = {&database->file, .kind = TREE_TABLE}};
        if (!views[step].index.name)
            continue;
        struct db_table *table = &database->tables[first_view_of_table(views, step)];
        table->indexed = &views[step];
        db_index_begin(&table->index, memory, table->indexed);
    }
    return database;
}

static bool check_file(struct page_file *file, struct error *error)
{
    pthread_mutex_lock(&file->lock);
    bool has_failed = file->has_failed;
    if (has_failed)
        *error = file->error;
    pthread_mutex_unlock(&file->lock);
    return !has_failed;
}

static bool place_view(struct export *export, size_t step, struct error *error)
{
    static const struct cell ENUMERATION[] = {{.name = "id INTEGER PRIMARY KEY"}, {.name = "name TEXT"}, {0}};
    struct database *database = export->state;
    const struct profile *profile = export->profile;
    const struct db_view *view = (const struct db_view *)export->output->views + step;
    struct db_table *table = &database->tables[first_view_of_table(export->output->views, step)];
    if (!condition_holds(view->rows.only, profile->facts->traits))
        return true;
    struct db_rows *rows = database->pending[step] = ALLOCATE(profile->memory, struct db_rows, 1);
    if (!db_rows_bind(rows, profile, view, &database->string_ids, (int64_t)table->row_count + 1, error))
        return error_wrap(error, "cannot write %s: table %s", export->sink.name, view->name);
    if (!rows->run.count && !view->even_if_empty)
        return true;
    table->cells = view->enumeration ? ENUMERATION : view->cells;
    table->row_count += rows->run.count;
    if (table->indexed)
        db_index_add(&table->index, rows);
    btree_place(&table->tree, &rows->run, profile->worker);
    return true;
}

static void drop_pending(struct database *database, size_t step)
{
    if (database->pending[step])
        db_rows_free(database->pending[step]);
    memory_free(database->file.memory, database->pending[step]);
    database->pending[step] = NULL;
}

static bool fill_view(struct export *export, const struct profile *profile, size_t step, struct error *error)
{
    struct database *database = export->state;
    const struct db_view *views = export->output->views;
    if (database->pending[step])
        btree_fill(&database->pending[step]->run, profile->worker);
    drop_pending(database, step);
    if (views[step].index.name)
        db_index_sort(&database->tables[first_view_of_table(views, step)].index);
    return check_file(&database->file, error);
}

static char *declare_table(struct memory *memory, const struct db_table *table)
{
    struct buffer sql = {.memory = memory};
    buffer_add_text(&sql, "CREATE TABLE ");
    buffer_add_text(&sql, table->name);
    for (const struct cell *cell = table->cells; cell->name; cell++) {
        buffer_add_text(&sql, cell == table->cells ? " (" : ", ");
        buffer_add_text(&sql, cell->name);
    }
    buffer_add(&sql, ")", sizeof ")");
    return sql.bytes;
}

static void write_run(struct btree *tree, struct btree_run *run, struct worker *worker)
{
    btree_place(tree, run, worker);
    btree_fill(run, worker);
}

static void finish_table(struct database *database, struct db_table *table, struct worker *worker)
{
    struct memory *memory = database->file.memory;
    database->schema[database->schema_count++] = (struct schema_entry){
        "table", table->name, table->name, btree_finish(&table->tree), declare_table(memory, table)};
    if (!table->indexed)
        return;
    const char *name = table->indexed->index.name;
    struct btree tree = {&database->file, TREE_INDEX, .entries = &table->index.run};
    write_run(&tree, &table->index.run, worker);
    database->schema[database->schema_count++] = (struct schema_entry){
        "index", name, table->name, btree_finish(&tree),
        memory_printf(memory, "CREATE INDEX %s ON %s (%s)", name, table->name, table->indexed->index.columns)};
}

static void fetch_schema(const void *context, size_t first, struct records *records)
{
    for (size_t field = 0; field < 5; field++) {
        records_add_mixed(records);
        for (size_t row = 0; row < records->count; row++) {
            const struct schema_entry *entry = (const struct schema_entry *)context + first + row;
            const char *text = (const char *[]){entry->type, entry->name, entry->table, NULL, entry->sql}[field];
            records->rowids[row] = (int64_t)(first + row + 1);
            if (text)
                record_set_text(records, row, text, strlen(text));
            else
                record_set_integer(records, row, entry->root);
        }
    }
}

/* Without a table there is no file. */
static bool finish(struct export *export, size_t last_step, struct error *error)
{
    static const struct cell STRINGS[] = {{.name = "id INTEGER PRIMARY KEY"}, {.name = "value TEXT"}, {0}};
    struct database *database = export->state;
    struct btree_run strings = string_ids_run(&database->string_ids);
    database->tables[last_step].name = "STRING_IDS";
    database->tables[last_step].cells = strings.count ? STRINGS : NULL;
    write_run(&database->tables[last_step].tree, &strings, export->profile->worker);
    for (struct db_table *table = database->tables; table <= database->tables + last_step; table++)
        if (table->cells)
            finish_table(database, table, export->profile->worker);
    if (database->schema_count)
        page_file_finish(&database->file,
                         &(struct btree_run){database->schema_count, fetch_schema, .context = database->schema});
    return check_file(&database->file, error);
}

static bool write_step(struct export *export, size_t step, struct error *error)
{
    if (!export->state)
        export->state = open_database(export);
    const struct db_view *views = export->output->views;
    return views[step].name ? place_view(export, step, error) : finish(export, step, error);
}

static void close_database(struct export *export)
{
    struct database *database = export->state;
    if (!database)
        return;
    struct memory *memory = database->file.memory;
    for (size_t step = count_steps(export->output); step--;) {
        drop_pending(database, step);
        btree_free(&database->tables[step].tree);
        db_index_free(&database->tables[step].index);
    }
    for (size_t i = 0; i < database->schema_count; i++)
        memory_free(memory, database->schema[i].sql);
    string_ids_free(&database->string_ids);
    memory_free(memory, database->schema);
    memory_free(memory, database->pending);
    memory_free(memory, database->tables);
    memory_free(memory, database);
}

const struct writer DB_WRITER = {count_steps, declare_view, write_step, close_database, fill_view};
