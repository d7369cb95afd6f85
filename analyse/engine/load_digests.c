#include "analyse/engine/load_digests.h"

#include "analyse/base/json.h"
#include "analyse/engine/analyse_capture.h"
#include "analyse/engine/open_input.h"
#include "analyse/engine/plan.h"
#include "analyse/engine/unpacked.h"
#include "analyse/job/jobs.h"
#include "analyse/model/rank_digest.h"

#include <unistd.h>

/* About what jansson takes for a capture's part of --json. */
#define STATUS_BYTES (20 * KIB)

static struct job_rank place_capture(struct memory *memory, const struct run_options *options,
                                     const struct capture_location *location, int64_t rank, size_t index)
{
    struct capture_location below = *location;
    below.path = location->relative;
    below.own_outputs = spares_results(options, location) ? location->own_outputs : NULL;
    const char *output = output_root(memory, &(struct run_options){0}, &below);
    return (struct job_rank){rank, index, location->relative, .output = output};
}

/* Both under one lock, so that they are of one run. `bytes` may be NULL. */
static bool read_result(struct memory *memory, const struct run_options *options, struct capture_run *run, bool waits,
                        struct buffer *bytes, struct error *error)
{
    int held = hold_outputs(memory, options, run->location, waits);
    if (held < 0 && !waits)
        return false;
    json_t *manifest = manifest_read(memory, options, run->location);
    const char *root = output_root(memory, options, run->location);
    bool is_read = (manifest || error_set(error, "cannot read back the manifest in %s", root)) &&
                   (manifest_is_of_run(manifest, run->fingerprint, options) ||
                    error_set(error, "another run, with other options or data, has just replaced %s", root)) &&
                   (!bytes || digest_read(options, run->location, bytes, &run->checksum, error));
    if (held >= 0)
        close(held);
    run->summary = json_incref(json_object_get(manifest, "summary"));
    run->source = hash_mix(manifest_source(manifest), manifest_is_complete(manifest));
    json_decref(manifest);
    return is_read;
}

struct jobs read_results(struct memory *memory, const struct run_options *options, const struct capture_runs *runs)
{
    bool makes_jobs = !options->shard.count && wants_digests(options);
    struct digest_store store = digest_store_create(memory);
    size_t count = runs->count + runs->unselected_count;
    memory_charge(memory, runs->count * STATUS_BYTES);
    struct job_rank *captures = ALLOCATE(memory, struct job_rank, count);
    struct buffer bytes = {.memory = memory};
    for (size_t i = 0; i < count; i++) {
        struct capture_run *run = &runs->items[i];
        struct error error;
        captures[i] = place_capture(memory, options, run->location, run->rank, i);
        if (run->state == RUN_FAILED || i >= runs->count)
            continue;
        if (!read_result(memory, options, run, true, makes_jobs ? &bytes : NULL, &error) ||
            (makes_jobs && !digest_decode(&bytes, &store, &captures[i], &error))) {
            run->state = RUN_FAILED;
            run->error = memory_printf(memory, "%s: %s", run->location->path, error.text);
        } else if (makes_jobs) {
            run->rank = captures[i].rank = captures[i].profile.facts->rank;
        }
    }
    buffer_free(&bytes);
    struct jobs jobs = make_jobs(memory, captures, makes_jobs ? count : 0, &options->ranks);
    memory_free(memory, captures);
    return jobs;
}

void add_sources(json_t *provenance, const struct job *job, const struct capture_runs *runs)
{
    for (size_t i = 0; i < job->rank_count; i++)
        provenance_add(provenance, runs->items[job->ranks[i].capture].source);
    if (job->server && job->server != job->ranks)
        provenance_add(provenance, runs->items[job->server->capture].source);
}

/* Takes the reference to `problems`. */
static json_t *describe(struct memory *memory, const struct capture_location *location, int64_t rank, bool is_damaged,
                        json_t *problems, const char *cause)
{
    json_t *entry = describe_location(memory, location);
    json_object_set_new(entry, "rank", rank < 0 ? json_null() : json_integer(rank));
    json_object_set_new(entry, "status", json_string(cause ? "failed" : is_damaged ? "partial" : "complete"));
    json_object_set_new(entry, "problems", problems ? problems : json_array());
    if (cause)
        json_object_set_new(entry, "error", json_of_bytes(memory, with_original_paths(memory, cause)));
    return entry;
}

json_t *describe_reading(const struct capture *capture, const char *cause)
{
    return describe(capture->memory, capture->location, capture->facts.rank,
                    problems_include_damage(capture->problem_log), problems_list(capture->problem_log, true), cause);
}

/* One that failed, or whose saved digest was read. */
static void add_description(struct memory *memory, json_t *described, const struct capture_run *run)
{
    if (described)
        json_array_append_new(described, describe(memory, run->location, run->rank,
                                                  text_equal(json_text_at(run->summary, "status"), "partial"),
                                                  json_incref(json_object_get(run->summary, "problems")),
                                                  run->state == RUN_FAILED ? run->error : NULL));
}

static bool make_digest(struct memory *memory, const struct run_options *options,
                        const struct capture_location *location, struct buffer *bytes, json_t *described,
                        struct error *error)
{
    struct capture capture;
    struct memory *own = memory_create_like(memory);
    bool made = open_with_options(&capture, own, location, options, error);
    if (made) {
        struct profile profile;
        made = plan_run(
            &(struct plan_request){&capture, .kept_tables = DIGEST_TABLES, .threads = MAX(options->threads, 1)},
            &profile, error);
        bytes->length = 0;
        if (made)
            digest_encode(&profile, bytes);
        profile_free(&profile);
    }
    if (described)
        json_array_append_new(described, describe_reading(&capture, made ? NULL : error->text));
    capture_close(&capture);
    memory_destroy(own);
    return made;
}

bool load_jobs(struct memory *memory, const struct run_options *options, const struct capture_locations *locations,
               struct jobs *jobs, json_t *described, struct error *error)
{
    struct run_options for_digests = *options;
    for_digests.only = DIGEST_KEY;
    struct capture_runs runs = list_captures(memory, &for_digests, locations);
    struct digest_store store = digest_store_create(memory);
    struct job_rank *captures = ALLOCATE(memory, struct job_rank, runs.count);
    struct buffer bytes = {.memory = memory};
    bool gathered = true;
    for (size_t i = 0; gathered && i < runs.count; i++) {
        struct capture_run *run = &runs.items[i];
        captures[i] =
            place_capture(memory, options, run->location, run->rank, (size_t)(run->location - locations->items));
        /* The writer may be this very command, with its -o among the outputs. The capture gives the same digest. */
        bool is_saved = run->state == RUN_UP_TO_DATE && !options->marked_functions &&
                        read_result(memory, options, run, false, &bytes, error);
        if (is_saved || run->state == RUN_FAILED)
            add_description(memory, described, run);
        /* It must not cost the others their jobs. */
        if (run->state == RUN_FAILED)
            continue;
        gathered = (is_saved || make_digest(memory, options, run->location, &bytes, described, error)) &&
                   digest_decode(&bytes, &store, &captures[i], error);
        json_decref(run->summary);
    }
    if (gathered)
        *jobs = make_jobs(memory, captures, runs.count, &options->ranks);
    buffer_free(&bytes);
    memory_free(memory, captures);
    memory_free(memory, runs.items);
    return gathered;
}
