/* One database of msServiceProfiler, ms_service_<host>-<pid>.db, in the current layout or that of 2025. */
#ifndef INPUT_SERVICE_FILES_H
#define INPUT_SERVICE_FILES_H

#include "analyse/base/intervals.h"
#include "analyse/base/text_stream.h"
#include "analyse/capture/database.h"

struct service_name {
    struct text_span host; /* points into the path */
    uint32_t pid;
};

/* False if the file is not named so. */
bool parse_service_name(const char *path, struct service_name *name);

enum service_column { SERVICE_START, SERVICE_END, SERVICE_THREAD, SERVICE_TEXT, SERVICE_NAME, SERVICE_DOMAIN };

/* In the layout of 2025 the last two columns are NULL, and the text holds them. Close it with db_rows_close. */
struct db_rows service_rows_open(struct problem_log *problem_log, const char *path);

/* What the rows at both ends of a file tell, which is quick for a file of any size. */
struct service_outline {
    struct interval window; /* INT64_MAX to 0 without a row */
    bool schedules;         /* it has batches' scheduling among them */
};

struct service_outline outline_service_file(const char *path);

#endif
