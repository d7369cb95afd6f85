#include "analyse/engine/capture_list.h"

#include "analyse/base/json.h"
#include "analyse/base/workers.h"
#include "analyse/model/rank_digest.h"

#define MOST_THREADS 32

struct survey {
    struct memory *memory;
    const struct run_options *options;
    struct capture_runs runs;
};

/* NULL if its summary will do. Raw data that was cleared away after the analysis leaves the summary good. */
static const char *flaw_of_digest(const json_t *manifest, struct capture *capture, const struct run_options *options,
                                  bool *is_stale)
{
    struct error error;
    if (!manifest_lists(manifest, DIGEST_KEY))
        return "missing: it has not been analysed as it is now, or that failed; run its shard first";
    *is_stale = true;
    if (!text_equal(json_text_at(manifest, "steps"), options->selection_text))
        return "stale: it was analysed with other --steps or --time";
    if (!manifest_has_peaks(manifest, options))
        return "stale: it was analysed with another --peak-tflops or --peak-bandwidth";
    if (capture->raw_bytes
            ? !manifest_describes(manifest, capture, options)
            : !manifest_is_of_run(manifest, content_hash_of_json(json_object_get(manifest, "inputs")), options))
        return "stale: its raw data, or the release of npuanalyse, has changed since it was analysed; run its shard "
               "again";
    if (!digest_is_whole(capture->memory, options, capture->location, &error))
        return memory_printf(capture->memory, "stale: %s", error.text);
    *is_stale = false;
    return NULL;
}

static const struct capture_location *with_usual_outputs(struct memory *memory, const struct capture_location *location)
{
    struct capture_location *copy = ALLOCATE(memory, struct capture_location, 1);
    *copy = *location;
    copy->own_outputs = reads_results(location) ? location->own_outputs : NULL;
    return copy;
}

static void list_capture(void *context, size_t place, struct buffer *unused)
{
    (void)unused;
    const struct survey *survey = context;
    const struct run_options *options = survey->options;
    struct capture_run *run = &survey->runs.items[place];
    struct memory *scrap = memory_create_like(survey->memory);
    struct capture capture;
    struct error error;
    bool is_usable = capture_open(&capture, scrap, run->location, &error);
    run->raw_bytes = capture.raw_bytes;
    run->rank = capture.facts.rank;
    run->fingerprint = capture.fingerprint;
    if (is_usable && options->merge) {
        if (!capture.raw_bytes)
            capture.location = run->location = with_usual_outputs(survey->memory, run->location);
        json_t *manifest = manifest_read(scrap, options, run->location);
        run->fingerprint = content_hash_of_json(json_object_get(manifest, "inputs"));
        const char *flaw = flaw_of_digest(manifest, &capture, options, &run->is_stale);
        is_usable = !flaw || error_set(&error, "%s: %s", run->location->path, flaw);
        run->state = RUN_UP_TO_DATE;
        json_decref(manifest);
    } else if (is_usable && outputs_are_current(&capture, options)) {
        run->state = RUN_UP_TO_DATE;
    }
    if (!is_usable) {
        run->state = RUN_FAILED;
        run->error = memory_printf(survey->memory, "%s", error.text);
    }
    capture_close(&capture);
    memory_destroy(scrap);
}

static bool survey_all(void *context, size_t job, struct worker *worker)
{
    (void)job;
    struct survey *survey = context;
    return workers_loop(worker, survey->memory, &(struct chunk_loop){survey->runs.count, list_capture, NULL, survey});
}

/* A folder that cannot be read may hold any rank, and a companion speaks of all. */
static bool is_wanted(const struct run_options *options, const struct capture_run *run)
{
    return !options->ranks.count || !run->location->format || run->location->format->accompany ||
           (run->rank >= 0 && ranges_hold(&options->ranks, (uint64_t)run->rank));
}

struct capture_runs list_captures(struct memory *memory, const struct run_options *options,
                                  const struct capture_locations *locations)
{
    struct survey survey = {memory, options, {.items = ALLOCATE(memory, struct capture_run, locations->count)}};
    struct capture_runs *runs = &survey.runs;
    /* Shares go by the list of folders alone, so that shards agree whenever each of them starts. */
    for (size_t i = options->shard.index; i < locations->count; i += MAX(options->shard.count, 1))
        runs->items[runs->count++].location = &locations->items[i];
    unsigned threads = (unsigned)MAX(MIN(MIN(options->threads, MOST_THREADS), runs->count), 1);
    workers_run(memory, threads, &(struct work_graph){1, &(struct work_set){{0}}, survey_all, &survey});
    struct capture_runs chosen = {.items = ALLOCATE(memory, struct capture_run, runs->count)};
    for (size_t i = 0; i < runs->count; i++)
        if (is_wanted(options, &runs->items[i]))
            chosen.items[chosen.count++] = runs->items[i];
    for (size_t i = 0; i < runs->count; i++)
        if (!is_wanted(options, &runs->items[i]))
            chosen.items[chosen.count + chosen.unselected_count++] = runs->items[i];
    memory_free(memory, runs->items);
    return chosen;
}
