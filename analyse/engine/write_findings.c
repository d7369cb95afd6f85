#include "analyse/engine/write_findings.h"

#include "analyse/base/json.h"
#include "analyse/engine/load_digests.h"
#include "analyse/findings/find.h"
#include "export/json/findings_json.h"
#include "export/page/detail.h"
#include "export/page/report_page.h"

#include <stdlib.h>

#define REPORT_FILE "npuanalyse_report.html"
/* The report has no manifest. Its last line is a comment with its provenance, and the content hash of what comes
 * before. */
#define TRAILER_START "<!-- npuanalyse "
#define TRAILER_END " -->\n"
#define ROOM_AROUND_PROVENANCE 100
#define LARGEST_REPORT ((size_t)10000000)

void tell_of_kept(const struct conclusion *conclusion, const struct guard *guard)
{
    list_kept(conclusion->memory, json_object_get(conclusion->summary, "kept"), guard->folder, guard->files);
}

static void add_trailer(struct buffer *page, json_t *provenance)
{
    json_object_set_new(provenance, "page",
                        json_of_content_hash(content_of_bytes(page->bytes, page->length).content_hash));
    char *text = json_dumps(provenance, JSON_COMPACT | JSON_SORT_KEYS);
    if (!text)
        memory_exhausted(page->memory, "out of memory");
    buffer_add_text(page, TRAILER_START);
    buffer_add_text(page, text);
    buffer_add_text(page, TRAILER_END);
    free(text);
}

/* Zeros unless the page is ours, unchanged, and made from what is still at hand. */
static struct content remade_report(struct memory *memory, const char *path, const json_t *provenance)
{
    struct buffer page = {.memory = memory};
    struct error error;
    struct content content = {0};
    const char *text = read_text_file(path, &page, &error) ? buffer_text(&page) : "";
    const char *trailer = ends_with(text, TRAILER_END) ? strstr(text, TRAILER_START) : NULL;
    if (trailer && strlen(trailer) > strlen(TRAILER_START TRAILER_END)) {
        json_t *earlier =
            json_loadb(trailer + strlen(TRAILER_START), strlen(trailer) - strlen(TRAILER_START TRAILER_END), 0, NULL);
        if (provenance_covers(provenance, earlier) && content_hash_of_json(json_object_get(earlier, "page")) ==
                                                          content_of_bytes(text, (size_t)(trailer - text)).content_hash)
            content = content_of_bytes(text, strlen(text));
        json_decref(earlier);
    }
    buffer_free(&page);
    return content;
}

static const char *path_of_detail(const void *context, const struct job_rank *rank)
{
    const struct conclusion *conclusion = context;
    const struct capture_location *location = conclusion->runs->items[rank->capture].location;
    return path_join(conclusion->memory, output_root(conclusion->memory, conclusion->options, location),
                     has_msprof_layout(location) ? BARE_OUTPUT_FOLDER "/" DETAIL_FILE : DETAIL_FILE);
}

static const char *path_of_input(const void *context, const struct job_rank *rank)
{
    const struct conclusion *conclusion = context;
    const struct capture_location *location = conclusion->runs->items[rank->capture].location;
    if (!location->is_lone_file)
        return location->relative;
    /* Its folder is only where its outputs go. Files that are one capture together are read through their folder. */
    return memory_printf(conclusion->memory, "%.*s%s", (int)(path_name(location->relative) - location->relative),
                         location->relative, location->file_count == 1 ? path_name(location->files[0]) : "");
}

static bool write_report(const struct conclusion *conclusion, const struct diagnosis *diagnoses, struct error *error)
{
    struct memory *memory = conclusion->memory;
    const char *path = path_join(memory, conclusion->folder, REPORT_FILE);
    json_t *provenance = provenance_create(*conclusion->options->selection_text);
    for (size_t i = 0; i < conclusion->jobs->count; i++)
        add_sources(provenance, &conclusion->jobs->items[i], conclusion->runs);
    struct buffer page = {.memory = memory};
    size_t trailer = json_dumpb(provenance, NULL, 0, JSON_COMPACT) + ROOM_AROUND_PROVENANCE;
    format_report(&page, diagnoses, conclusion->jobs->count, LARGEST_REPORT - MIN(trailer, LARGEST_REPORT),
                  (struct rank_paths){path_of_detail, path_of_input, conclusion});
    add_trailer(&page, provenance);
    /* A run that has changed nothing writes nothing. */
    bool written =
        !conclusion->options->force && same_content(content_of_file(path), content_of_bytes(page.bytes, page.length));
    if (!written) {
        struct staging staging;
        written = staging_open(&staging, memory, conclusion->folder, true, conclusion->options->sync, error) &&
                  staging_write(&staging, REPORT_FILE, page.bytes, page.length, remade_report(memory, path, provenance),
                                error);
        staging_close(&staging);
        tell_of_kept(conclusion, &staging.guard);
    }
    if (written)
        json_object_set_new(conclusion->summary, "report", json_of_bytes(memory, path));
    buffer_free(&page);
    json_decref(provenance);
    return written;
}

struct diagnosis *diagnose_jobs(const struct conclusion *conclusion)
{
    const struct jobs *jobs = conclusion->jobs;
    struct diagnosis *diagnoses = ALLOCATE(conclusion->memory, struct diagnosis, jobs->count);
    for (size_t i = 0; i < jobs->count; i++)
        diagnoses[i] = diagnose(&jobs->items[i]);
    return diagnoses;
}

bool write_findings(const struct conclusion *conclusion, const struct diagnosis *diagnoses, struct error *error)
{
    const struct jobs *jobs = conclusion->jobs;
    add_answers(conclusion->memory, conclusion->summary, diagnoses, jobs->count);
    return !jobs->count || write_report(conclusion, diagnoses, error);
}
