/* Takes the place of plan_run in a copy of npuanalyse, which then fails unless SQLite agrees with each database. */
#include "analyse/engine/plan.h"
#include "tests/unit/sqlite_judge.h"

#include <stdio.h>

bool run_plan_and_judge(const struct plan_request *request, struct profile *profile, struct error *error);

static const char *tables_of_databases(const struct plan_request *request)
{
    struct table_set read = {0};
    for (const struct export *export = request->exports; export < request->exports + request->export_count; export ++)
        for (size_t step = 0; export->output->writer == &DB_WRITER && step < DB_WRITER.step_count(export->output);
             step++)
            DB_WRITER.declare(export->output, step, request->capture->facts.traits, &read);
    const char *names = NULL;
    for (size_t table = 0; table < TABLE_COUNT; table++)
        if (read.has[table])
            names = memory_printf(request->capture->memory, "%s %s", TABLE_SCHEMAS[table].name, names ? names : "");
    return names;
}

bool run_plan_and_judge(const struct plan_request *request, struct profile *profile, struct error *error)
{
    struct plan_request wider = *request;
    wider.kept_tables = tables_of_databases(request);
    if (!plan_run(&wider, profile, error))
        return false;
    for (const struct export *export = request->exports; export < request->exports + request->export_count; export ++) {
        if (export->output->writer != &DB_WRITER || !export->sink.created)
            continue;
        if (!sqlite_agrees(export->sink.path, profile, export->output->views))
            return error_set(error, "SQLite disagrees with %s", export->sink.name);
        printf("SQLite agrees with %s\n", export->sink.name);
    }
    return true;
}
