#include "export/core/rows.h"

#include <assert.h>
#include <stdio.h>

struct test_text {
    char value[64];
    bool negated;
};

static size_t split_tests(const char *where, struct test_text tests[MOST_TESTS])
{
    size_t count = 0;
    for (; where && *where; count++) {
        assert(count < MOST_TESTS);
        tests[count].negated = *where == '!';
        where += tests[count].negated;
        size_t length = strcspn(where, "&");
        snprintf(tests[count].value, sizeof tests[count].value, "%.*s", (int)length, where);
        where += length + (where[length] == '&');
    }
    return count;
}

static const char *time_of(const struct row_filter *selection)
{
    return selection->host_time ? selection->host_time : selection->device_time;
}

bool selection_declare(const struct row_filter *selection, unsigned traits, struct table_set *reads)
{
    if (!selection->table || !condition_holds(selection->only, traits))
        return false;
    table_set_add(reads, selection->table);
    struct test_text tests[MOST_TESTS];
    for (size_t i = split_tests(selection->where, tests); i--;)
        value_declare(selection->table, tests[i].value, reads);
    if (time_of(selection) && traits & TRAIT_SELECTION) {
        value_declare(selection->table, time_of(selection), reads);
        table_set_add(reads, "selection");
    }
    return true;
}

struct rows rows_bind(const struct profile *profile, const struct row_filter *selection)
{
    struct rows rows = {.profile = profile};
    if (!condition_holds(selection->only, profile->facts->traits))
        return rows;
    rows.total = profile->tables[table_named(selection->table, strlen(selection->table))]->count;
    struct test_text tests[MOST_TESTS];
    rows.test_count = split_tests(selection->where, tests);
    for (size_t i = 0; i < rows.test_count; i++) {
        rows.tests[i] = value_bind(profile, selection->table, tests[i].value);
        rows.negated[i] = tests[i].negated;
    }
    if (time_of(selection) && has_trait(profile, TRAIT_SELECTION)) {
        rows.time = value_bind(profile, selection->table, time_of(selection));
        rows.keeps_time = selection->host_time ? keeps_host_time : keeps_device_time;
    }
    return rows;
}

size_t rows_batch(const struct rows *rows, size_t first, row_id out[BATCH_ROWS])
{
    size_t count = first < rows->total ? MIN(BATCH_ROWS, rows->total - first) : 0;
    for (row_id i = 0; i < BATCH_ROWS; i++)
        out[i] = (row_id)first + i;
    int64_t values[BATCH_ROWS];
    for (size_t test = 0; test < rows->test_count; test++) {
        value_fetch(&rows->tests[test], out, count, values);
        /* Row 0 is a row like any other. */
        int64_t nothing = rows->tests[test].left.column_type == COLUMN_REF ? NO_INTEGER : 0;
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            out[kept] = out[i];
            kept += (values[i] != NO_INTEGER && values[i] != nothing) != rows->negated[test];
        }
        count = kept;
    }
    if (!rows->keeps_time)
        return count;
    value_fetch(&rows->time, out, count, values);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (rows->keeps_time(rows->profile, values[i]))
            out[kept++] = out[i];
    return kept;
}

bool rows_exist(const struct rows *rows, const struct value *with)
{
    for (size_t first = 0; first < rows->total; first += BATCH_ROWS) {
        row_id batch[BATCH_ROWS];
        int64_t values[BATCH_ROWS];
        size_t count = rows_batch(rows, first, batch);
        if (with)
            value_fetch(with, batch, count, values);
        for (size_t i = 0; i < count; i++)
            if (!with || values[i] != NO_INTEGER)
                return true;
    }
    return false;
}
