/*
 * Takes the place of plan_run in a copy of npuanalyse. It also has the tables that $DUMP_TABLES names made, and stores
 * each as $DUMP_FOLDER/TABLE.tsv, so that tests can see the model itself. For one capture at a time.
 */
#include "analyse/engine/plan.h"

#include <stdio.h>
#include <stdlib.h>

bool run_plan_and_dump(const struct plan_request *request, struct profile *profile, struct error *error);

static void print_cell(FILE *file, const struct profile *profile, enum column_type type, const void *values, row_id row)
{
    if (type == COLUMN_I64)
        fprintf(file, "%lld", (long long)((const int64_t *)values)[row]);
    else if (type == COLUMN_F64)
        fprintf(file, "%.17g", ((const double *)values)[row]);
    else if (type == COLUMN_U8)
        fprintf(file, "%u", ((const uint8_t *)values)[row]);
    else if (type != COLUMN_STR)
        fprintf(file, "%u", ((const uint32_t *)values)[row]);
    else
        for (const char *at = text_of(profile, ((const string_id *)values)[row]); *at; at++)
            fputc((unsigned char)*at < ' ' ? ' ' : *at, file);
}

static void dump_table(const struct profile *profile, const struct table *table)
{
    const struct column_schema *columns = table->schema->columns;
    FILE *file = fopen(memory_printf(profile->memory, "%s/%s.tsv", getenv("DUMP_FOLDER"), table->schema->name), "w");
    if (!file)
        abort();
    for (size_t i = 0; columns[i].name; i++)
        fprintf(file, "%s%c", columns[i].name, columns[i + 1].name ? '\t' : '\n');
    for (row_id row = 0; row < table->count; row++) {
        for (size_t i = 0; columns[i].name; i++) {
            print_cell(file, profile, columns[i].type, table_column(table, i), row);
            fputc(columns[i + 1].name ? '\t' : '\n', file);
        }
    }
    fclose(file);
}

bool run_plan_and_dump(const struct plan_request *request, struct profile *profile, struct error *error)
{
    struct plan_request wider = *request;
    struct table_set dumped = {0};
    table_set_add(&dumped, getenv("DUMP_TABLES"));
    wider.kept_tables = memory_printf(request->capture->memory, "%s %s", getenv("DUMP_TABLES"),
                                      request->kept_tables ? request->kept_tables : "");
    bool has_run = plan_run(&wider, profile, error);
    for (size_t table = 0; has_run && table < TABLE_COUNT; table++)
        if (dumped.has[table])
            dump_table(profile, profile->tables[table]);
    return has_run;
}
