#include "analyse/engine/run.h"

#include "analyse/base/json.h"
#include "analyse/base/stopwatch.h"
#include "analyse/engine/disk_space.h"
#include "analyse/engine/job_status.h"
#include "analyse/engine/load_digests.h"
#include "analyse/engine/merge.h"
#include "analyse/engine/open_input.h"
#include "analyse/engine/scheduler.h"
#include "analyse/engine/selection.h"
#include "analyse/engine/side_files.h"
#include "analyse/engine/staging.h"
#include "analyse/engine/turns.h"
#include "analyse/engine/unpacked.h"

#include <unistd.h>

#define SUMMARY_SCHEMA 1

static json_t *summarise_run(struct memory *memory, const struct run_options *options, const struct capture_run *run)
{
    json_t *entry = describe_location(memory, run->location);
    if (run->state != RUN_FAILED) {
        json_object_update_missing(entry, run->summary);
        json_object_set_new(entry, "output", json_of_bytes(memory, output_root(memory, options, run->location)));
        json_object_set_new(entry, "reused", json_boolean(run->state == RUN_UP_TO_DATE && !options->merge));
        json_object_set_new(entry, "spared",
                            json_boolean(!reads_results(run->location) && spares_results(options, run->location)));
    } else {
        const char *error = with_original_paths(memory, run->error);
        if (run->rank >= 0)
            error = memory_printf(memory, "rank %lld: %s", (long long)run->rank, error);
        json_object_set_new(entry, "rank", run->rank < 0 ? json_null() : json_integer(run->rank));
        json_object_set_new(entry, "status", json_string("failed"));
        json_object_set_new(entry, "error", json_of_bytes(memory, error));
        json_object_set_new(entry, "stale", json_boolean(run->is_stale));
        json_object_set_new(entry, "problems", json_array());
    }
    json_decref(run->summary);
    return entry;
}

static enum run_status status_of(const json_t *captures)
{
    size_t complete = 0, failed = 0, count = json_array_size(captures);
    for (size_t i = 0; i < count; i++) {
        complete += text_equal(json_text_at(json_array_get(captures, i), "status"), "complete");
        failed += text_equal(json_text_at(json_array_get(captures, i), "status"), "failed");
    }
    return complete == count ? STATUS_COMPLETE : failed == count ? STATUS_FAILED : STATUS_PARTIAL;
}

/* OUT, or else DIR; if that is a file, the folder that it lies in. */
static const char *results_folder(struct memory *memory, const struct run_options *options)
{
    if (options->output_folder)
        return options->output_folder;
    return is_folder(options->folder) ? options->folder : folder_of(memory, options->folder);
}

/* Where a rank's results hold more than its raw data, so may the job's. */
static void spare_job_results(const struct run_options *options, struct job *job, const struct capture_runs *runs)
{
    for (size_t i = 0; job->output && i < job->rank_count; i++) {
        if (!spares_results(options, runs->items[job->ranks[i].capture].location))
            continue;
        const char *name = path_name(job->output);
        job->output =
            memory_printf(job->memory, "%.*s" OWN_OUTPUT_FOLDER "/%s", (int)(name - job->output), job->output, name);
        return;
    }
}

/* The jobs borrow from `captures`. */
static void attach_damage(const struct jobs *jobs, const json_t *captures)
{
    for (struct job *job = jobs->items; job < jobs->items + jobs->count; job++) {
        for (struct job_rank *rank = job->ranks; rank < job->ranks + job->rank_count; rank++)
            rank->problems = json_object_get(json_array_get(captures, rank->capture), "problems");
        for (size_t i = 0; i < job->absent_count; i++)
            job->absent[i].cause = json_text_at(json_array_get(captures, job->absent[i].capture), "error");
    }
}

static void note_time(const struct listener *listener, const char *stage, double *since)
{
    double now = seconds_now();
    listener->timed(listener->context, stage, now - *since);
    *since = now;
}

static bool finish_captures(const struct conclusion *conclusion, const struct listener *listener)
{
    const struct capture_runs *runs = conclusion->runs;
    bool is_whole = true;
    for (const struct capture_run *run = runs->items; run < runs->items + runs->count; run++) {
        struct error error;
        list_kept(conclusion->memory, json_object_get(conclusion->summary, "kept"), run->kept_folder, run->kept_files);
        if (run->state == RUN_FAILED || conclusion->options->merge ||
            carry_side_files(conclusion, run->location, &error))
            continue;
        listener->message(listener->context, error.text);
        is_whole = false;
    }
    return is_whole;
}

/* Whether all that concerns whole jobs was written. What fails is told at once, and costs only itself. */
static bool write_job_results(const struct conclusion *conclusion, const struct listener *listener, double *since)
{
    struct error error;
    bool is_whole = true;
    const struct diagnosis *diagnoses = diagnose_jobs(conclusion);
    note_time(listener, "diagnose", since);
    for (size_t i = 0; i < conclusion->jobs->count; i++) {
        const struct job *job = &conclusion->jobs->items[i];
        if (!job->output || merge_job(conclusion, &diagnoses[i], &error))
            continue;
        listener->message(listener->context, error.text);
        is_whole = false;
    }
    note_time(listener, "merge", since);
    if (!write_findings(conclusion, diagnoses, &error)) {
        listener->message(listener->context, error.text);
        is_whole = false;
    }
    note_time(listener, "conclude", since);
    return is_whole;
}

static void state_status(json_t *summary, enum run_status status)
{
    static const char *const NAMES[] = {"complete", "partial", "failed"};
    json_object_set_new(summary, "status", json_string(NAMES[status]));
    const char *cause = json_text_at(json_array_get(json_object_get(summary, "captures"), 0), "error");
    if (status == STATUS_FAILED)
        json_object_set_new(summary, "error", json_string(*cause ? cause : "the job's results cannot be written"));
}

struct last_words {
    const struct listener *listener;
    struct staging *unfinished;
};

static void give_up(void *context, const char *cause)
{
    struct last_words *last = context;
    struct staging *unfinished = __atomic_exchange_n(&last->unfinished, NULL, __ATOMIC_ACQ_REL);
    if (unfinished)
        staging_close(unfinished);
    last->listener->exhausted(last->listener->context, cause);
}

/* While no worker runs, the whole budget is free. */
static struct memory *whole_budget(const struct run_options *options, struct last_words *last)
{
    return memory_create(&(struct memory_settings){options->memory, options->scratch, give_up, last});
}

static enum run_status conclude(const struct run_options *options, const struct capture_runs *runs,
                                const struct listener *listener)
{
    struct last_words last = {listener, NULL};
    struct memory *memory = whole_budget(options, &last);
    double since = seconds_now();
    struct jobs jobs = read_results(memory, options, runs);
    for (size_t i = 0; i < jobs.count; i++)
        spare_job_results(options, &jobs.items[i], runs);
    json_t *captures = json_array();
    for (size_t i = 0; i < runs->count; i++)
        json_array_append_new(captures, summarise_run(memory, options, &runs->items[i]));
    attach_damage(&jobs, captures);
    enum run_status status = status_of(captures);
    struct conclusion conclusion = {memory,
                                    options,
                                    runs,
                                    &jobs,
                                    results_folder(memory, options),
                                    json_pack("{si so s[]}", "schema", SUMMARY_SCHEMA, "captures", captures, "kept"),
                                    &last.unfinished};
    add_job_statuses(memory, &jobs, conclusion.folder, conclusion.summary);
    note_time(listener, "read_jobs", &since);
    if (!finish_captures(&conclusion, listener) && status == STATUS_COMPLETE)
        status = STATUS_PARTIAL;
    if (!options->shard.count && !write_job_results(&conclusion, listener, &since) && status == STATUS_COMPLETE)
        status = options->merge ? STATUS_FAILED : STATUS_PARTIAL;
    state_status(conclusion.summary, status);
    listener->concluded(listener->context, &conclusion);
    json_decref(conclusion.summary);
    memory_destroy(memory);
    return status;
}

static bool choose_captures(struct memory *memory, const struct run_options *options,
                            const struct capture_locations *locations, struct capture_runs *runs, struct error *error)
{
    *runs = list_captures(memory, options, locations);
    return runs->count || options->shard.count ||
           error_set(error, "none of the %zu captures in %s has a rank that --ranks names", locations->count,
                     options->folder);
}

/* A shard leaves nothing of a capture in which its filter matches nothing, so the merge must look for itself. */
static void find_unmatched(const struct run_options *options, const struct capture_runs *runs,
                           const struct listener *listener)
{
    struct last_words last = {listener, NULL};
    struct memory *memory = whole_budget(options, &last);
    for (struct capture_run *run = runs->items; run < runs->items + runs->count; run++) {
        struct error error;
        bool selects_nothing;
        if (run->state == RUN_FAILED && run->raw_bytes &&
            check_selection(memory, options, run->location, options->threads, &selects_nothing, &error) &&
            selects_nothing)
            run->state = RUN_SELECTS_NOTHING;
    }
    memory_destroy(memory);
}

/* Takes them out of the run. Fails if none is left, unless other shards may have a match. */
static bool drop_unmatched(struct memory *memory, const struct run_options *options, struct capture_runs *runs,
                           const struct listener *listener, struct error *error)
{
    size_t left = 0, count = runs->count;
    for (size_t i = 0; i < count + runs->unselected_count; i++)
        if (runs->items[i].state != RUN_SELECTS_NOTHING)
            runs->items[left++] = runs->items[i];
    runs->count = left - runs->unselected_count;
    if (count && !runs->count && options->shard.count < 2)
        return error_set(error, "no capture in %s has %s", options->folder, selection_name(options));
    if (runs->count < count)
        listener->message(listener->context,
                          memory_printf(memory, "warning: %zu of the %zu captures do not have %s, and were left out",
                                        count - runs->count, count, selection_name(options)));
    return true;
}

static enum run_status analyse_captures(struct memory *memory, const struct run_options *options,
                                        const struct capture_locations *locations, const struct listener *listener)
{
    struct error error;
    struct capture_runs runs = {0};
    bool has_work = choose_captures(memory, options, locations, &runs, &error) &&
                    check_disk_space(memory, options, &runs, listener, &error);
    if (has_work && options->merge)
        find_unmatched(options, &runs, listener);
    else if (has_work)
        schedule_captures(memory, options, &runs, listener);
    has_work = has_work && drop_unmatched(memory, options, &runs, listener, &error);
    if (!has_work)
        listener->failed(listener->context, error.text);
    return has_work ? conclude(options, &runs, listener) : STATUS_FAILED;
}

/* Says once, and not for each capture, that nothing can be written beside an archive. */
static bool check_place_beside(struct memory *memory, const struct run_options *options,
                               const struct opened_input *input, struct error *error)
{
    return options->output_folder || !input->output_folder || is_folder(input->output_folder) ||
           access(folder_of(memory, options->folder), W_OK) == 0 ||
           error_system(error, "choose a place for the results with -o, as %s cannot be made", input->output_folder);
}

enum run_status analyse_folder(struct memory *memory, const struct run_options *options,
                               const struct listener *listener)
{
    struct error error;
    struct opened_input input;
    int turn = take_turn(options);
    bool is_open = open_input(memory, options->folder, options->scratch, &input, &error) &&
                   check_place_beside(memory, options, &input, &error);
    if (input.warning)
        listener->message(listener->context, input.warning);
    if (!is_open)
        listener->failed(listener->context, error.text);
    struct run_options placed = *options;
    placed.output_folder = options->output_folder ? options->output_folder : input.output_folder;
    enum run_status status = is_open ? analyse_captures(memory, &placed, &input.locations, listener) : STATUS_FAILED;
    if (turn >= 0)
        close(turn);
    return status;
}
