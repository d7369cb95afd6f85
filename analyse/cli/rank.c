#include "analyse/cli/rank.h"

#include "analyse/base/json.h"
#include "analyse/cli/plan.h"
#include "analyse/cli/staging.h"
#include "analyse/cli/summary.h"

#define DONE_FILE "analyse.done"
/* Below this much raw data for each, more threads cost more than they gain. */
#define BYTES_A_THREAD (128 * KIB)
#define MOST_THREADS 16

struct analysis {
    const struct settings *settings;
    const struct assignment *assignment;
    struct capture capture;
    struct staging staging;
    struct export *exports;
    size_t export_count;
};

static void choose_exports(struct analysis *analysis)
{
    struct memory *memory = analysis->capture.memory;
    analysis->exports = ALLOCATE(memory, struct export, OUTPUT_COUNT);
    for (const struct output *output = OUTPUTS; output < OUTPUTS + OUTPUT_COUNT; output++) {
        const char *name = output_name(&analysis->capture, output);
        if (name && is_requested(analysis->settings, output))
            analysis->exports[analysis->export_count++] =
                (struct export){output, .sink = {.path = staging_path(&analysis->staging, name),
                                                 .name = path_join(memory, analysis->staging.root, name)}};
    }
}

static void note_job(void *context, const char *name, double seconds, double share)
{
    const struct analysis *analysis = context;
    if (analysis->settings->timings)
        fprintf(stderr, "timing %s %.6f\n", name, seconds);
    analysis->assignment->progress(analysis->assignment->context, share);
}

/* Of the outputs that were not made this time, those that an outdated manifest lists would mislead. */
static bool remove_outdated(struct analysis *analysis, const json_t *outdated, struct error *error)
{
    for (const struct output *output = OUTPUTS; output < OUTPUTS + OUTPUT_COUNT; output++) {
        const char *name = output_name(&analysis->capture, output);
        if (name && !is_requested(analysis->settings, output) &&
            json_object_get(json_object_get(outdated, "files"), name) &&
            !staging_remove(&analysis->staging, name, error))
            return false;
    }
    return true;
}

static bool publish_exports(struct analysis *analysis, json_t *manifest, struct error *error)
{
    for (size_t i = 0; i < analysis->export_count; i++)
        if (!manifest_publish(manifest, &analysis->staging,
                              output_name(&analysis->capture, analysis->exports[i].output), &analysis->exports[i].sink,
                              error))
            return false;
    for (const struct output *output = OUTPUTS; output < OUTPUTS + OUTPUT_COUNT; output++)
        if (is_requested(analysis->settings, output) && !manifest_lists(manifest, output->key))
            json_array_append_new(json_object_get(manifest, "outputs"), json_string(output->key));
    return true;
}

static bool deserves_done_file(const struct site *site, const json_t *manifest)
{
    return !site->is_bare && text_equal(json_text_at(json_object_get(manifest, "summary"), "status"), "complete") &&
           manifest_covers(manifest, &(struct settings){.only_databases = true});
}

static bool write_manifest(struct analysis *analysis, json_t *manifest, struct error *error)
{
    bool is_done = deserves_done_file(analysis->capture.site, manifest);
    /* It is listed before it exists, so that a run that ends between the two is repeated. */
    if (is_done)
        json_object_set_new(json_object_get(manifest, "files"), DONE_FILE, json_integer(0));
    return manifest_write(manifest, &analysis->staging, manifest_name(analysis->capture.site), error) &&
           (!is_done || staging_write(&analysis->staging, DONE_FILE, "", error));
}

/* Outputs of the same inputs that were not asked for again stay, and stay listed. */
static bool publish(struct analysis *analysis, const struct profile *profile, struct error *error)
{
    const struct capture *capture = &analysis->capture;
    json_t *earlier = manifest_read(capture->memory, analysis->settings, capture->site);
    bool adds = manifest_is_current(earlier, capture, analysis->settings);
    json_t *manifest = adds ? json_incref(earlier) : manifest_create(capture, analysis->settings);
    /* A run with --only has seen less than a full one before it. */
    if (!adds || !analysis->settings->only || !manifest_covers(manifest, &(struct settings){.only_databases = true}))
        json_object_set_new(manifest, "summary", summarise_capture(profile));
    bool published = (capture->site->is_bare || staging_remove(&analysis->staging, DONE_FILE, error)) &&
                     staging_remove(&analysis->staging, manifest_name(capture->site), error) &&
                     (adds || remove_outdated(analysis, earlier, error)) &&
                     publish_exports(analysis, manifest, error) && write_manifest(analysis, manifest, error);
    json_decref(manifest);
    json_decref(earlier);
    return published;
}

static bool make_outputs(struct analysis *analysis, struct error *error)
{
    const struct capture *capture = &analysis->capture;
    analysis->assignment->progress(analysis->assignment->context, 0);
    choose_exports(analysis);
    uint64_t useful_threads = MIN(capture->raw_bytes / BYTES_A_THREAD + 1, MOST_THREADS);
    struct plan_request request = {capture,
                                   analysis->exports,
                                   analysis->export_count,
                                   analysis->settings->only ? NULL : SUMMARY_TABLES,
                                   (unsigned)MIN(analysis->assignment->threads, useful_threads),
                                   note_job,
                                   analysis};
    struct profile profile;
    bool made = plan_run(&request, &profile, error) && publish(analysis, &profile, error);
    profile_free(&profile);
    return made;
}

bool open_with_settings(struct capture *capture, struct memory *memory, const struct site *site,
                        const struct settings *settings, struct error *error)
{
    if (!capture_open(capture, memory, site, error))
        return false;
    capture->facts.steps = settings->steps;
    capture->facts.time = settings->time;
    capture->facts.traits |= *settings->window_text ? TRAIT_WINDOW : 0;
    return true;
}

bool analyse_capture(const struct settings *settings, const struct assignment *assignment, struct error *error)
{
    const struct site *site = assignment->site;
    struct memory *memory = memory_create(
        &(struct memory_settings){assignment->memory, settings->scratch, assignment->exhausted, assignment->context});
    struct analysis analysis = {.settings = settings, .assignment = assignment};
    bool analysed = open_with_settings(&analysis.capture, memory, site, settings, error) &&
                    staging_check_way(memory, settings->output_folder, site->relative, error);
    if (analysed) {
        /* Another run may have done the work while this one waited for the folder. */
        analysed = staging_open(&analysis.staging, memory, output_root(memory, settings, site), site->is_bare,
                                settings->sync, error) &&
                   (outputs_are_current(&analysis.capture, settings) || make_outputs(&analysis, error));
        staging_close(&analysis.staging);
    }
    capture_close(&analysis.capture);
    memory_destroy(memory);
    return analysed;
}
