/* The reference page is made of the columns' docs, so every column that a view shows needs one. */
#include "analyse/engine/catalogue.h"
#include "schemas/views.h"
#include "tests/unit/unit.h"

#include <ctype.h>
#include <stdio.h>

struct census {
    size_t shown, undocumented;
};

static void check_value(const char *table, const char *value, struct census *census)
{
    if (!value || value[0] == '=')
        return;
    size_t length = strcspn(value, "-:");
    if (islower((unsigned char)value[0])) {
        const struct column_schema *column = column_at_path(table_named(table, strlen(table)), value, length);
        census->shown++;
        if (!column->doc || !*column->doc) {
            fprintf(stderr, "%s.%.*s has no doc\n", table, (int)length, value);
            census->undocumented++;
        }
    }
    if (value[length])
        check_value(table, value + length + 1, census);
}

static void check_cells(const char *table, const struct cell *cells, struct census *census)
{
    for (; cells && cells->name; cells++)
        check_value(table, cells->value, census);
}

static void check_csv(const struct csv_view *view, struct census *census)
{
    for (; view->rows.table; view++)
        check_cells(view->rows.table, view->cells, census);
}

static void check_database(const struct db_view *view, struct census *census)
{
    for (; view->name; view++)
        check_cells(view->rows.table, view->cells, census);
}

static void check_trace(const struct trace_view *view, struct census *census)
{
    for (; view->rows.table; view++)
        for (const struct event *event = view->events; event < view->events + COUNT_OF(view->events); event++) {
            const char *values[] = {view->lane.thread_name.value, event->name.value, event->time, event->duration};
            for (size_t i = 0; i < COUNT_OF(values); i++)
                check_value(view->rows.table, values[i], census);
            check_cells(view->rows.table, event->arguments, census);
        }
}

TEST(every_column_that_a_view_shows_has_a_doc)
{
    struct census census = {0};
    for (const struct output *output = OUTPUTS; output < OUTPUTS + OUTPUT_COUNT; output++) {
        if (output->writer == &CSV_WRITER)
            check_csv(output->views, &census);
        else if (output->writer == &DB_WRITER)
            check_database(output->views, &census);
        else if (output->writer == &TRACE_WRITER)
            check_trace(output->views, &census);
    }
    check_csv(CLUSTER_STEPS_CSV, &census);
    check_database(CLUSTER_DB_VIEWS, &census);
    CU_ASSERT(census.shown > 0);
    CU_ASSERT_EQUAL(census.undocumented, 0);
}

TEST(a_path_leads_through_refs_to_its_column)
{
    const char *path = "record.hit_rate-record.miss_rate";
    CU_ASSERT_STRING_EQUAL(column_at_path(TABLE_cache_rate, path, strlen("record.hit_rate"))->name, "hit_rate");
    CU_ASSERT_EQUAL(column_at_path(TABLE_cache_rate, path, strlen("record"))->target, TABLE_cache_record);
}

/* Ids depend on timing, so the order of a column of texts means nothing. */
TEST(texts_have_no_unit_no_names_and_no_order)
{
    for (size_t table = 0; table < TABLE_COUNT; table++)
        for (const struct column_schema *column = TABLE_SCHEMAS[table].columns; column->name; column++)
            CU_ASSERT(column->type != COLUMN_STR || !(column->unit || column->names || column->is_sorted));
}
