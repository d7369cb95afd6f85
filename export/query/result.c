#include "export/query/result.h"

#include "analyse/base/escape.h"
#include "schemas/flat.h"

#define JSON_OPENING "{\"schema\": 1,\n \"columns\": ["
/* A longer text is shown whole, and pushes the rest of its own line aside. */
#define WIDEST_COLUMN 60

struct result {
    enum result_form form;
    struct buffer text, scrap;
    int column_count;
    /* For a table, whose cells are gathered with a terminator each. */
    size_t *widths;
    bool *has_text;
};

static void add_text(struct result *result, const char *bytes, size_t length)
{
    struct buffer *valid = &result->scrap;
    valid->length = 0;
    escape_utf8(valid, bytes, length);
    const char *text = buffer_text(valid);
    if (result->form == RESULT_TABLE) {
        escape_terminal(&result->text, text);
    } else if (result->form == RESULT_CSV) {
        escape_csv(&result->text, text, valid->length);
    } else {
        buffer_add_text(&result->text, "\"");
        escape_json(&result->text, text, valid->length);
        buffer_add_text(&result->text, "\"");
    }
}

static void add_cell(struct result *result, sqlite3_stmt *statement, int column)
{
    int type = sqlite3_column_type(statement, column);
    double real = type == SQLITE_FLOAT ? sqlite3_column_double(statement, column) : 0;
    if (type == SQLITE_NULL || real - real != 0) {
        buffer_add_text(&result->text, result->form == RESULT_JSON ? "null" : "");
    } else if (type == SQLITE_INTEGER) {
        buffer_add_integer(&result->text, sqlite3_column_int64(statement, column));
    } else if (type == SQLITE_FLOAT) {
        buffer_add_double(&result->text, real);
    } else {
        const char *text = (const char *)sqlite3_column_text(statement, column);
        add_text(result, text ? text : "", (size_t)sqlite3_column_bytes(statement, column));
        result->has_text[column] = true;
    }
}

/* A character of three or more bytes is taken for a wide one, as Chinese is. */
static size_t width_of(const char *text)
{
    size_t width = 0;
    for (const uint8_t *byte = (const uint8_t *)text; *byte; byte++)
        width += ((*byte & 0xC0) != 0x80) + (*byte >= 0xE3);
    return width;
}

static void add_row(struct result *result, sqlite3_stmt *statement, bool is_heading)
{
    struct buffer *text = &result->text;
    size_t row_start = text->length;
    for (int column = 0; column < result->column_count; column++) {
        if (column && result->form != RESULT_TABLE)
            buffer_add_text(text, result->form == RESULT_JSON ? ", " : ",");
        size_t start = text->length;
        const char *name = is_heading ? sqlite3_column_name(statement, column) : NULL;
        if (name)
            add_text(result, name, strlen(name));
        else
            add_cell(result, statement, column);
        if (result->form == RESULT_TABLE) {
            result->widths[column] =
                MAX(result->widths[column], MIN(width_of(buffer_text(text) + start), WIDEST_COLUMN));
            buffer_add(text, "", 1);
        }
    }
    /* Readers of CSV skip an empty line. */
    if (result->form == RESULT_CSV)
        buffer_add_text(text, text->length == row_start ? "\"\"\n" : "\n");
}

static void print_table(const struct result *result, size_t row_count, FILE *out)
{
    const char *cell = result->text.bytes;
    for (size_t row = 0; row <= row_count; row++) {
        int gap = 0;
        for (int column = 0; column < result->column_count; column++, cell += strlen(cell) + 1) {
            int spare = (int)(result->widths[column] - MIN(width_of(cell), result->widths[column]));
            gap += result->has_text[column] ? 0 : spare;
            if (*cell) {
                fprintf(out, "%*s%s", gap, "", cell);
                gap = 0;
            }
            gap += 2 + (result->has_text[column] ? spare : 0);
        }
        fputc('\n', out);
    }
    fprintf(out, "(%zu row%s)\n", row_count, row_count == 1 ? "" : "s");
}

bool print_result_rows(struct memory *memory, sqlite3_stmt *statement, enum result_form form, FILE *out,
                       struct error *error)
{
    int count = sqlite3_column_count(statement), status;
    struct result result = {form,
                            {.memory = memory},
                            {.memory = memory},
                            count,
                            ALLOCATE(memory, size_t, count),
                            ALLOCATE(memory, bool, count)};
    bool is_json = form == RESULT_JSON;
    size_t rows = 0;
    buffer_add_text(&result.text, is_json ? JSON_OPENING : "");
    add_row(&result, statement, true);
    buffer_add_text(&result.text, is_json ? "],\n \"rows\": [" : "");
    for (; (status = sqlite3_step(statement)) == SQLITE_ROW; rows++) {
        buffer_add_text(&result.text, !is_json ? "" : rows ? ",\n  [" : "\n  [");
        add_row(&result, statement, false);
        buffer_add_text(&result.text, is_json ? "]" : "");
    }
    if (status != SQLITE_DONE)
        return error_set(error, "in the SQL: %s", sqlite3_errmsg(sqlite3_db_handle(statement)));
    buffer_add_text(&result.text, is_json ? "]" : "");
    if (form == RESULT_TABLE)
        print_table(&result, rows, out);
    else
        fwrite(result.text.bytes, 1, result.text.length, out);
    return true;
}

void print_flat_tables(struct memory *memory, bool as_json, FILE *out)
{
    static const char *const TYPES[] = {[FLAT_INTEGER] = "integer", [FLAT_REAL] = "real", [FLAT_TEXT] = "text"};
    struct result doc = {RESULT_JSON, {.memory = memory}, {.memory = memory}, .column_count = 0};
    const char *before = JSON_OPENING "\"table\", \"column\", \"type\", \"meaning\"],\n \"rows\": [";
    for (const struct flat_table *table = FLAT_TABLES; table->name; table++) {
        if (!as_json)
            fprintf(out, "%s%s: %s\n", table == FLAT_TABLES ? "" : "\n", table->name, table->doc);
        for (const struct flat_column *column = table->columns; column->name; column++, before = ",") {
            doc.text.length = 0;
            add_text(&doc, column->doc, strlen(column->doc));
            if (as_json)
                fprintf(out, "%s\n  [\"%s\", \"%s\", \"%s\", %s]", before, table->name, column->name,
                        TYPES[column->type], buffer_text(&doc.text));
            else
                fprintf(out, "  %-18s %-8s %s\n", column->name, TYPES[column->type], column->doc);
        }
    }
    fputs(as_json ? "]" : "", out);
}
