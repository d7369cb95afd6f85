#include "analyse/engine/analyse_capture.h"

#include "analyse/base/json.h"
#include "analyse/engine/plan.h"
#include "export/json/metadata.h"
#include "schemas/capture_format.h"

#define DONE_FILE "analyse.done"
/* Below this much raw data for each, more threads cost more than they gain. */
#define BYTES_A_THREAD (128 * KIB)
#define MOST_THREADS 16

struct analysis {
    const struct run_options *options;
    const struct assignment *assignment;
    struct capture capture;
    struct staging staging;
    struct export *exports;
    struct staged_file *files; /* in step with them */
    size_t export_count;
    struct work_cost plan_cost;
};

static void choose_exports(struct analysis *analysis)
{
    struct memory *memory = analysis->capture.memory;
    analysis->exports = ALLOCATE(memory, struct export, OUTPUT_COUNT);
    analysis->files = ALLOCATE(memory, struct staged_file, OUTPUT_COUNT);
    for (const struct output *output = OUTPUTS; output < OUTPUTS + OUTPUT_COUNT; output++) {
        const char *name = output_name(&analysis->capture, output);
        if (!name || !is_requested(analysis->options, output))
            continue;
        struct export *export = &analysis->exports[analysis->export_count];
        *export = (struct export){output, .sink = {.path = staging_path(&analysis->staging, name),
                                                   .name = path_join(memory, analysis->staging.root, name)}};
        analysis->files[analysis->export_count++] = (struct staged_file){name, &export->sink};
    }
}

static bool deserves_done_file(const struct capture_location *location, const json_t *manifest)
{
    return !has_msprof_layout(location) && manifest_is_complete(manifest) &&
           manifest_covers(manifest, &(struct run_options){.only_databases = true});
}

static bool write_manifest(struct analysis *analysis, json_t *manifest, struct error *error)
{
    for (const struct output *output = OUTPUTS; output < OUTPUTS + OUTPUT_COUNT; output++)
        if (is_requested(analysis->options, output) && !manifest_lists(manifest, output->key))
            json_array_append_new(json_object_get(manifest, "outputs"), json_string(output->key));
    bool is_done = deserves_done_file(analysis->capture.location, manifest);
    /* It is listed before it exists, so that a run that ends between the two is repeated. */
    if (is_done)
        json_object_set_new(json_object_get(manifest, "files"), DONE_FILE, json_integer(0));
    else
        json_object_del(json_object_get(manifest, "files"), DONE_FILE);
    if (!manifest_write(manifest, &analysis->staging, manifest_name(analysis->capture.location), error))
        return false;
    manifest_seal(&analysis->capture, analysis->options);
    return !is_done || staging_write(&analysis->staging, DONE_FILE, "", 0, (struct content){0}, error);
}

/* What perf makes of its recording depends on the binaries that this machine has now. */
static bool needs_other_files(const struct capture *capture)
{
    for (size_t i = 0; i < capture->input_count; i++)
        if (text_equal(path_name(capture->inputs[i].path), CAPTURE_PERF_DATA_FILE))
            return true;
    return false;
}

/* Outputs of the same inputs that were not asked for again stay, and stay listed. */
static bool publish(struct analysis *analysis, const struct profile *profile, struct error *error)
{
    struct capture *capture = &analysis->capture;
    json_t *earlier = manifest_read(capture->memory, analysis->options, capture->location);
    bool adds = manifest_is_current(earlier, capture, analysis->options);
    json_t *manifest = adds ? json_deep_copy(earlier) : manifest_create(capture, analysis->options);
    if (!manifest)
        memory_exhausted(capture->memory, "out of memory");
    /* A run with --only has seen less than a full one before it. */
    if (!adds || !analysis->options->only || !manifest_covers(manifest, &(struct run_options){.only_databases = true}))
        json_object_set_new(manifest, "summary", describe_capture(profile));
    struct replacement replacement = {
        &analysis->staging,
        manifest_name(capture->location),
        manifest,
        earlier,
        needs_other_files(capture) || (manifest_is_complete(earlier) && problems_include_damage(capture->problem_log)),
        analysis->files,
        analysis->export_count};
    bool published = (has_msprof_layout(capture->location) ||
                      staging_clear(&analysis->staging, DONE_FILE, (struct expendable){0}, error)) &&
                     replace_outputs(&replacement, error) && write_manifest(analysis, manifest, error);
    json_decref(manifest);
    json_decref(earlier);
    return published;
}

static bool make_outputs(struct analysis *analysis, struct error *error)
{
    struct capture *capture = &analysis->capture;
    analysis->assignment->progress(analysis->assignment->context, NULL, 0, 0);
    choose_exports(analysis);
    capture->needs_hash = true;
    uint64_t useful_threads = MIN(capture->raw_bytes / BYTES_A_THREAD + 1, MOST_THREADS);
    struct plan_request request = {capture,
                                   analysis->exports,
                                   analysis->export_count,
                                   NULL,
                                   (unsigned)MIN(analysis->assignment->threads, useful_threads),
                                   analysis->assignment->progress,
                                   analysis->assignment->context,
                                   analysis->options->timings ? &analysis->plan_cost : NULL};
    struct profile profile;
    bool made = plan_run(&request, &profile, error);
    if (made)
        capture_content_hash(capture, request.threads);
    made = made && publish(analysis, &profile, error);
    profile_free(&profile);
    return made;
}

bool analyse_capture(const struct run_options *options, const struct assignment *assignment, struct error *error)
{
    const struct capture_location *location = assignment->location;
    struct memory *memory = memory_create(
        &(struct memory_settings){assignment->memory, options->scratch, assignment->exhausted, assignment->context});
    struct analysis analysis = {.options = options, .assignment = assignment};
    bool analysed = open_with_options(&analysis.capture, memory, location, options, error) &&
                    staging_check_way(memory, options->output_folder, location->relative, error);
    struct outcome outcome = {.fingerprint = analysis.capture.fingerprint};
    analysed =
        analysed && check_selection(memory, options, location, assignment->threads, &outcome.selects_nothing, error);
    if (analysed && !outcome.selects_nothing) {
        /* Another run may have done the work while this one waited for the folder. */
        analysed = stage_outputs(&analysis.staging, memory, options, location, error) &&
                   (outputs_are_current(&analysis.capture, options) || make_outputs(&analysis, error));
        staging_close(&analysis.staging);
        outcome.plan_cost = analysis.plan_cost;
        outcome.kept_files = analysis.staging.guard.files;
        if (outcome.kept_files)
            snprintf(outcome.kept_folder, sizeof outcome.kept_folder, "%s", analysis.staging.guard.folder);
    }
    if (assignment->outcome)
        *assignment->outcome = outcome;
    capture_close(&analysis.capture);
    memory_destroy(memory);
    return analysed;
}
