#include "export/db/db_column.h"

#include <assert.h>
#include <errno.h>
#include <sqlite3.h>
#include <stdlib.h>

#define SPACES " \t\n\v\f\r"
#define DIGITS "0123456789"

static double scale_of(enum format format)
{
    return format == AS_US ? 1e3 : format == AS_KB ? 1024 : format == AS_MB ? 1048576 : format == AS_GIGA ? 1e-9 : 1;
}

struct db_column db_column_bind(const struct profile *profile, const char *table, const struct cell *cell)
{
    struct db_column column = {cell_bind(profile, table, cell), .is_key = ends_with(cell->name, " INTEGER PRIMARY KEY"),
                               .scale = scale_of(cell->format)};
    if (column.value.type == VALUE_STRING)
        column.gives = cell->format == AS_TEXT ? GIVES_TEXT : GIVES_STRING_ID;
    else if (column.value.type == VALUE_REAL || column.scale != 1)
        column.gives = GIVES_REAL;
    else
        column.gives = cell->format == AS_TEXT ? GIVES_DIGITS : GIVES_INTEGER;

    column.affinity = ends_with(cell->name, " TEXT")   ? AFFINITY_TEXT
                      : ends_with(cell->name, " REAL") ? AFFINITY_REAL
                                                       : AFFINITY_NUMERIC;
    assert(column.affinity != AFFINITY_NUMERIC || column.is_key || ends_with(cell->name, " INTEGER") ||
           ends_with(cell->name, " NUMERIC"));

    char *end = NULL;
    int64_t number = cell->absent ? strtoll(cell->absent, &end, 10) : NO_INTEGER;
    bool is_text = cell->absent && (end == cell->absent || *end);
    column.stand_in = is_text ? NO_INTEGER : number;
    column.stand_in_text = is_text ? intern(profile, cell->absent) : NO_STRING;
    return column;
}

static void replace_absent(int64_t *values, size_t count, int64_t stand_in)
{
    for (size_t i = 0; i < count; i++)
        values[i] = values[i] == NO_INTEGER ? stand_in : values[i];
}

void db_column_strings(const struct db_column *column, const row_id *rows, size_t count, int64_t *out)
{
    value_fetch(&column->value, rows, count, out);
    if (column->stand_in_text != NO_STRING)
        replace_absent(out, count, column->stand_in_text);
}

void db_column_integers(const struct db_column *column, const uint32_t *ids, const row_id *rows, size_t count,
                        int64_t *out)
{
    assert(column->gives != GIVES_REAL && column->gives != GIVES_TEXT);
    value_fetch(&column->value, rows, count, out);
    int64_t stand_in = column->stand_in;
    if (column->gives != GIVES_STRING_ID) {
        if (stand_in != NO_INTEGER)
            replace_absent(out, count, stand_in);
        return;
    }
    if (column->stand_in_text != NO_STRING)
        replace_absent(out, count, column->stand_in_text);
    for (size_t i = 0; i < count; i++)
        out[i] = out[i] == NO_INTEGER ? stand_in : ids[out[i]] - 1;
}

static void set_made_text(const struct db_column *column, struct records *records, size_t row, const char *text)
{
    const struct profile *profile = column->value.profile;
    record_set_text(records, row, text_of(profile, intern(profile, text)), strlen(text));
}

/* Up to here a whole number is stored as an integer. In a REAL column that only saves space: it is read as a double. */
static double limit_of_integers(const struct db_column *column)
{
    return column->affinity == AFFINITY_REAL ? 0x1p47 : 0x1p63;
}

static void set_real(const struct db_column *column, struct records *records, size_t row, double value)
{
    char text[NUMBER_ROOM];
    if (column->affinity == AFFINITY_TEXT)
        set_made_text(column, records, row, sqlite3_snprintf(sizeof text, text, "%!.15g", value));
    else
        record_set_real(records, row, value, limit_of_integers(column));
}

static void set_integer(const struct db_column *column, struct records *records, size_t row, int64_t value)
{
    if (column->affinity == AFFINITY_NUMERIC) {
        record_set_integer(records, row, value);
    } else if (column->affinity == AFFINITY_REAL) {
        set_real(column, records, row, (double)value);
    } else {
        char text[NUMBER_ROOM];
        *put_integer(text, value) = '\0';
        set_made_text(column, records, row, text);
    }
}

/* Whether it is a decimal number and nothing else but spaces around it. */
static bool is_number(const char *text, size_t length, bool *is_integer)
{
    const char *at = text + strspn(text, SPACES);
    at += *at == '+' || *at == '-';
    size_t whole = strspn(at, DIGITS), decimals = at[whole] == '.' ? strspn(at + whole + 1, DIGITS) : 0;
    const char *whole_end = at += whole;
    at += *at == '.' ? 1 + decimals : 0;
    if (*at == 'e' || *at == 'E') {
        const char *exponent = at + 1 + (at[1] == '+' || at[1] == '-');
        at = strspn(exponent, DIGITS) ? exponent + strspn(exponent, DIGITS) : at;
    }
    *is_integer = at == whole_end;
    return whole + decimals && at + strspn(at, SPACES) == text + length;
}

static void set_text(const struct db_column *column, struct records *records, size_t row, const struct string *string)
{
    const char *text = string->text[SPELL_PLAIN];
    bool is_integer;
    if (column->affinity == AFFINITY_TEXT || !is_number(text, string->length[SPELL_PLAIN], &is_integer)) {
        record_set_text(records, row, text, string->length[SPELL_PLAIN]);
        return;
    }
    errno = 0;
    int64_t integer = strtoll(text, NULL, 10);
    if (is_integer && !errno)
        set_integer(column, records, row, integer);
    else
        set_real(column, records, row, strtod(text, NULL));
}

static void add_row_by_row(const struct db_column *column, const int64_t *values, struct records *records)
{
    const struct strings *strings = column->value.profile->strings;
    records_add_mixed(records);
    for (size_t row = 0; row < records->count; row++) {
        int64_t value = values[row];
        if (value == NO_INTEGER && column->stand_in == NO_INTEGER)
            record_set_null(records, row);
        else if (value == NO_INTEGER)
            set_integer(column, records, row, column->stand_in);
        else if (column->gives == GIVES_TEXT)
            set_text(column, records, row, strings_get(strings, (string_id)value));
        else if (column->gives == GIVES_REAL)
            set_real(column, records, row,
                     (column->value.type == VALUE_REAL ? real_of(value) : (double)value) / column->scale);
        else
            set_integer(column, records, row, value);
    }
}

void db_column_add(const struct db_column *column, const uint32_t *ids, const row_id *rows, struct records *records)
{
    int64_t *values = records_next_values(records);
    bool gives_integers = column->gives != GIVES_REAL && column->gives != GIVES_TEXT;
    bool stays_integer = gives_integers && column->affinity == AFFINITY_NUMERIC;
    bool is_constant = stays_integer && value_is_constant(&column->value);
    if (gives_integers)
        db_column_integers(column, ids, rows, is_constant ? 1 : records->count, values);
    else
        db_column_strings(column, rows, records->count, values);
    if (is_constant)
        records_add_constant(records, *values);
    else if (stays_integer)
        records_add_integers(records);
    else if (gives_integers && column->affinity == AFFINITY_TEXT)
        records_add_digits(records);
    else if (column->value.type == VALUE_REAL && column->affinity != AFFINITY_TEXT && column->scale == 1 &&
             column->stand_in == NO_INTEGER)
        records_add_reals(records, limit_of_integers(column));
    else
        add_row_by_row(column, values, records);
}
