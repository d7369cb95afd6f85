#include "analyse/input/service/files.h"

#include "analyse/base/files.h"
#include "analyse/capture/clock.h"

#define PREFIX "ms_service_"
#define SUFFIX ".db"
/* Rows are stored as their spans end, through a buffer for each thread, so they are only roughly in order. */
#define ROWS_AT_AN_END 1000

bool parse_service_name(const char *path, struct service_name *name)
{
    const char *file = path_name(path), *hyphen = strrchr(file, '-');
    if (!starts_with(file, PREFIX) || !ends_with(file, SUFFIX))
        return false;
    const char *end = file + strlen(file) - strlen(SUFFIX);
    uint64_t pid = 0;
    bool has_pid = hyphen && parse_unsigned(hyphen + 1, (size_t)(end - hyphen - 1), &pid) && pid <= UINT32_MAX;
    *name = (struct service_name){{file + strlen(PREFIX), has_pid ? hyphen : end}, has_pid ? (uint32_t)pid : 0};
    return true;
}

struct db_rows service_rows_open(struct problem_log *problem_log, const char *path)
{
    struct db_rows rows = db_rows_open(problem_log, path, "slice", "timestamp end_time tid args name cat");
    if (rows.statement || rows.is_damaged)
        return rows;
    db_rows_close(&rows);
    return db_rows_open(problem_log, path, "Mstx", "timestamp endTimestamp tid message name cat");
}

static void outline_rows(struct db_rows *rows, struct service_outline *outline)
{
    for (int i = 0; i < ROWS_AT_AN_END && db_rows_next(rows); i++) {
        int64_t start = db_integer(rows, SERVICE_START, 0), end = MAX(db_integer(rows, SERVICE_END, 0), start);
        if (start > 0 && end == clamp_time(end))
            outline->window = (struct interval){MIN(outline->window.start, start), MAX(outline->window.end, end)};
        const char *name = db_text(rows, *db_text(rows, SERVICE_NAME) ? SERVICE_NAME : SERVICE_TEXT);
        outline->schedules |= strstr(name, "batchFrameworkProcessing") || strstr(name, "BatchSchedule");
    }
}

struct service_outline outline_service_file(const char *path)
{
    struct service_outline outline = {{INT64_MAX, 0}, false};
    struct db_rows rows = service_rows_open(NULL, path);
    outline_rows(&rows, &outline);
    char *backwards = rows.statement ? sqlite3_mprintf("%s ORDER BY rowid DESC", sqlite3_sql(rows.statement)) : NULL;
    if (backwards) {
        sqlite3_finalize(rows.statement);
        sqlite3_prepare_v2(rows.db, backwards, -1, &rows.statement, NULL);
        outline_rows(&rows, &outline);
    }
    sqlite3_free(backwards);
    db_rows_close(&rows);
    return outline;
}
