#include "analyse/cli/conclude.h"

#include "analyse/base/json.h"
#include "analyse/cli/staging.h"
#include "analyse/report/diagnose.h"
#include "export/answer.h"
#include "export/report_page.h"

#define REPORT_FILE "npuanalyse_report.html"

/* A run that has changed nothing writes nothing. */
static bool holds_already(struct memory *memory, const char *path, const struct buffer *page)
{
    struct buffer earlier = {.memory = memory};
    struct stat status;
    bool is_same = stat(path, &status) == 0 && (size_t)status.st_size == page->length &&
                   read_text_file(path, &earlier, &(struct error){{0}}) && earlier.length == page->length &&
                   memcmp(earlier.bytes, page->bytes, page->length) == 0;
    buffer_free(&earlier);
    return is_same;
}

static bool write_report(const struct conclusion *conclusion, const struct diagnosis *diagnoses, struct error *error)
{
    struct memory *memory = conclusion->memory;
    const char *path = path_join(memory, conclusion->folder, REPORT_FILE);
    struct buffer page = {.memory = memory};
    format_report(&page, conclusion->folder, diagnoses, conclusion->jobs->count);
    bool written = !conclusion->settings->force && holds_already(memory, path, &page);
    if (!written) {
        struct staging staging;
        written = staging_open(&staging, memory, conclusion->folder, true, conclusion->settings->sync, error) &&
                  staging_write(&staging, REPORT_FILE, buffer_text(&page), error);
        staging_close(&staging);
    }
    if (written)
        json_object_set_new(conclusion->summary, "report", json_of_bytes(memory, path));
    buffer_free(&page);
    return written;
}

bool conclude_run(const struct conclusion *conclusion, struct error *error)
{
    const struct jobs *jobs = conclusion->jobs;
    struct diagnosis *diagnoses = ALLOCATE(conclusion->memory, struct diagnosis, jobs->count);
    for (size_t i = 0; i < jobs->count; i++)
        diagnoses[i] = diagnose(&jobs->items[i]);
    add_answers(conclusion->memory, conclusion->summary, diagnoses, jobs->count);
    return !jobs->count || write_report(conclusion, diagnoses, error);
}
