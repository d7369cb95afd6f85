/* The main command: finds the captures, has those analysed that need it, and sums up. */
#include "analyse/base/json.h"
#include "analyse/cli/arguments.h"
#include "analyse/cli/commands.h"
#include "analyse/cli/disk_space.h"
#include "export/terminal.h"
#include "schemas/version.h"

#define SUMMARY_SCHEMA 1

/* Opens the capture just far enough to know its rank and size, and whether its outputs are up to date. */
static struct capture_job survey(struct memory *memory, const struct settings *settings, const struct site *site)
{
    struct memory *scrap = memory_create(NULL);
    struct capture capture;
    struct error error;
    bool opened = capture_open(&capture, scrap, site, &error);
    struct capture_job job = {site, capture.raw_bytes, capture.facts.rank, JOB_PENDING, NULL};
    json_t *manifest = opened && !settings->force ? manifest_read(scrap, settings, site) : NULL;
    if (!opened) {
        job.state = JOB_FAILED;
        job.error = memory_printf(memory, "%s", error.text);
    } else if (manifest && manifest_is_current(manifest, &capture, settings) && manifest_covers(manifest, settings)) {
        job.state = JOB_UP_TO_DATE;
    }
    json_decref(manifest);
    capture_close(&capture);
    memory_destroy(scrap);
    return job;
}

static json_t *summarise_job(struct memory *memory, const struct settings *settings, const struct capture_job *job)
{
    json_t *entry = json_pack("{so}", "path", json_of_bytes(memory, job->site->path));
    json_t *manifest = job->state == JOB_FAILED ? NULL : manifest_read(memory, settings, job->site);
    const char *root = output_root(memory, settings, job->site);
    if (manifest) {
        json_object_update_missing(entry, json_object_get(manifest, "summary"));
        json_object_set_new(entry, "output", json_of_bytes(memory, root));
        json_object_set_new(entry, "reused", json_boolean(job->state == JOB_UP_TO_DATE));
    } else {
        const char *error =
            job->error ? job->error : memory_printf(memory, "cannot read back the manifest in %s", root);
        json_object_set_new(entry, "rank", job->rank < 0 ? json_null() : json_integer(job->rank));
        json_object_set_new(entry, "status", json_string("failed"));
        json_object_set_new(entry, "error", json_of_bytes(memory, error));
        json_object_set_new(entry, "problems", json_array());
    }
    json_decref(manifest);
    return entry;
}

static int report(struct memory *memory, const struct settings *settings, const struct capture_job *jobs, size_t count)
{
    json_t *captures = json_array();
    size_t complete = 0, failed = 0;
    for (size_t i = 0; i < count; i++) {
        json_t *entry = summarise_job(memory, settings, &jobs[i]);
        complete += text_equal(json_text_at(entry, "status"), "complete");
        failed += text_equal(json_text_at(entry, "status"), "failed");
        json_array_append_new(captures, entry);
    }
    json_t *summary = json_pack("{si so}", "schema", SUMMARY_SCHEMA, "captures", captures);
    print_warnings(memory, stderr, summary);
    if (settings->json) {
        json_dumpf(summary, stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
        putchar('\n');
    } else if (!settings->quiet) {
        print_summary(memory, stdout, summary);
    }
    json_decref(summary);
    return complete == count ? EXIT_COMPLETE : failed == count ? EXIT_FAILED : EXIT_PARTIAL;
}

static bool choose_jobs(struct memory *memory, const struct settings *settings, const struct sites *sites,
                        struct capture_job *jobs, size_t *count, struct error *error)
{
    for (size_t i = 0; i < sites->count; i++) {
        struct capture_job job = survey(memory, settings, &sites->items[i]);
        if (!settings->ranks.count || (job.rank >= 0 && ranges_hold(&settings->ranks, (uint64_t)job.rank)))
            jobs[(*count)++] = job;
    }
    if (!sites->count)
        return error_set(error,
                         "no capture found in %s: expected a *_ascend_pt or PROF_* folder with raw data, at any depth",
                         settings->folder);
    return *count || error_set(error, "none of the %zu captures in %s has a rank that --ranks names", sites->count,
                               settings->folder);
}

static int analyse_folder(struct memory *memory, const struct settings *settings)
{
    struct error error;
    struct sites sites;
    bool found = find_captures(memory, settings->folder, &sites, &error);
    for (size_t i = 0; i < sites.unreadable_count; i++)
        print_message(memory, stderr, memory_printf(memory, "warning: %s", sites.unreadable[i]));
    struct capture_job *jobs = ALLOCATE(memory, struct capture_job, sites.count);
    size_t count = 0;
    if (!found || !choose_jobs(memory, settings, &sites, jobs, &count, &error) ||
        !check_disk_space(memory, settings, jobs, count, &error)) {
        print_message(memory, stderr, error.text);
        return EXIT_FAILED;
    }
    schedule_captures(memory, settings, jobs, count);
    return report(memory, settings, jobs, count);
}

int run_analyse(struct memory *memory, int count, char *const *words)
{
    struct settings settings;
    struct error error;
    if (!parse_settings(memory, count, words, &settings, &error))
        return usage_error(memory, "", &error);
    if (settings.help)
        print_help(stdout);
    else if (settings.version)
        puts("npuanalyse " NPUPROF_VERSION);
    return settings.help || settings.version ? EXIT_COMPLETE : analyse_folder(memory, &settings);
}
