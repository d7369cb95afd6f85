/*
 * The writer of every database: one transaction on one connection, a view at each step. There is no journal, which
 * is safe only because the file has a temporary name and is discarded after any error.
 */
#include "analyse/base/sqlite_files.h"
#include "export/core/output.h"
#include "export/db/db_source.h"

#include <errno.h>
#include <sys/stat.h>

#define LARGE_CAPTURE (8 * MIB)
#define TYPICAL_CELL_BYTES 6

struct database {
    sqlite3 *db;
    struct db_source *source;
    struct buffer sql;
    struct sink *sink;
    const char *last_table; /* the views of one table follow each other */
};

/* The step after the last view adds the strings and commits. */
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

static bool fail(const struct database *database, struct error *error)
{
    int status = sqlite3_errcode(database->db), cause = sqlite3_system_errno(database->db);
    /* A failed commit leaves the cause only with the file. */
    if (!cause && database->db)
        sqlite3_file_control(database->db, NULL, SQLITE_LAST_ERRNO, &cause);
    if ((status == SQLITE_IOERR || status == SQLITE_CANTOPEN || status == SQLITE_FULL) && cause) {
        errno = cause;
        return error_system(error, "cannot write %s", database->sink->name);
    }
    return error_set(error, "cannot write %s: %s", database->sink->name, sqlite3_errmsg(database->db));
}

static bool execute(struct database *database, const char *sql, struct error *error)
{
    return sqlite3_exec(database->db, sql, NULL, NULL, NULL) == SQLITE_OK || fail(database, error);
}

static bool open_database(struct export *export, struct error *error)
{
    struct memory *memory = export->profile->memory;
    struct database *database = ALLOCATE(memory, struct database, 1);
    *database = (struct database){.sql = {.memory = memory}, .sink = &export->sink};
    export->state = database;
    /* The sink creates the file, and keeps it open only to reserve space. */
    if (!sink_create(&export->sink, error))
        return false;
    /* A relative path that begins with file: must not be taken for a URI. */
    char *path = memory_printf(memory, "%s%s", export->sink.path[0] == '/' ? "" : "./", export->sink.path);
    int status =
        sqlite3_open_v2(path, &database->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, sqlite_file_system());
    memory_free(memory, path);
    if (status != SQLITE_OK || !(database->source = db_source_create(database->db, memory)))
        return fail(database, error);
    /* Every table takes at least a page, so large pages only pay for large captures. */
    bool is_large = export->profile->raw_bytes >= LARGE_CAPTURE;
    return execute(database, is_large ? "PRAGMA page_size=65536" : "PRAGMA page_size=4096", error) &&
           execute(database,
                   "PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; PRAGMA locking_mode=EXCLUSIVE;"
                   "PRAGMA cache_size=-1024; BEGIN",
                   error);
}

static bool is_last_table(const struct database *database, const char *name)
{
    return database->last_table && text_equal(database->last_table, name);
}

static bool create_table(struct database *database, const char *name, const struct cell *cells, struct error *error)
{
    if (is_last_table(database, name))
        return true;
    database->last_table = name;
    struct buffer *sql = &database->sql;
    sql->length = 0;
    buffer_add_text(sql, "CREATE TABLE IF NOT EXISTS ");
    buffer_add_text(sql, name);
    for (const struct cell *cell = cells; cell->name; cell++) {
        buffer_add_text(sql, cell == cells ? " (" : ", ");
        buffer_add_text(sql, cell->name);
    }
    buffer_add_text(sql, ")");
    return execute(database, buffer_text(sql), error);
}

static bool load_rows(struct database *database, const struct db_view *view, const struct rows *rows,
                      struct error *error)
{
    struct sink *sink = database->sink;
    struct stat status;
    uint64_t expected = 0;
    for (const struct cell *cell = view->cells; cell->name; cell++)
        expected += (uint64_t)rows->total * TYPICAL_CELL_BYTES;
    if (fstat(sink->file, &status) == 0)
        reserve_up_to(&sink->reservation, sink->file, (uint64_t)status.st_size + expected);

    struct buffer *sql = &database->sql;
    sql->length = 0;
    /* OR FAIL spares SQLite the means to undo the statement. */
    buffer_add_text(sql, "INSERT OR FAIL INTO ");
    buffer_add_text(sql, view->name);
    buffer_add_text(sql, " SELECT ");
    db_source_show(database->source, view, rows, sql);
    buffer_add_text(sql, " FROM source");
    return execute(database, buffer_text(sql), error);
}

static bool load_enumeration(struct database *database, const struct db_view *view, struct error *error)
{
    if (!create_table(database, view->name, CELLS({.name = "id INTEGER PRIMARY KEY"}, {.name = "name TEXT"}), error))
        return false;
    struct buffer *sql = &database->sql;
    sql->length = 0;
    buffer_add_text(sql, "INSERT INTO ");
    buffer_add_text(sql, view->name);
    for (const struct enumerator *item = view->enumeration; item->name; item++) {
        buffer_add_text(sql, item == view->enumeration ? " VALUES (" : ",(");
        buffer_add_unsigned(sql, item->value);
        buffer_add_text(sql, ",'");
        buffer_add_text(sql, item->name);
        buffer_add_text(sql, "')");
    }
    return execute(database, buffer_text(sql), error);
}

static bool load_view(struct database *database, const struct profile *profile, const struct db_view *view,
                      struct error *error)
{
    if (!condition_holds(view->rows.only, profile->facts->traits))
        return true;
    if (view->enumeration)
        return load_enumeration(database, view, error);
    struct rows rows = rows_bind(profile, &view->rows);
    if ((view->even_if_empty || rows_exist(&rows, NULL)) &&
        !(create_table(database, view->name, view->cells, error) && load_rows(database, view, &rows, error)))
        return false;
    return !view->index || !is_last_table(database, view->name) || execute(database, view->index, error);
}

static bool finish(struct export *export, struct error *error)
{
    struct database *database = export->state;
    const struct cell *columns = CELLS({.name = "id INTEGER PRIMARY KEY"}, {.name = "value TEXT"});
    if (db_source_show_strings(database->source, export->profile) &&
        !(create_table(database, "STRING_IDS", columns, error) &&
          execute(database, "INSERT INTO STRING_IDS SELECT c0,c1 FROM source", error)))
        return false;
    /* Without a table there is nothing to publish. */
    export->sink.created = database->last_table;
    return execute(database, "COMMIT", error);
}

static bool write_step(struct export *export, size_t step, struct error *error)
{
    const struct db_view *view = (const struct db_view *)export->output->views + step;
    if (!export->state && !open_database(export, error))
        return false;
    return view->name ? load_view(export->state, export->profile, view, error) : finish(export, error);
}

static void close_database(struct export *export)
{
    struct database *database = export->state;
    if (!database)
        return;
    sqlite3_close(database->db);
    db_source_free(database->source);
    buffer_free(&database->sql);
    memory_free(export->profile->memory, database);
}

const struct writer DB_WRITER = {count_steps, declare_view, write_step, close_database};
