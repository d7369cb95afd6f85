/* The main command: finds the captures, has those analysed that need it, merges each job, and sums up. */
#include "analyse/base/json.h"
#include "analyse/base/stopwatch.h"
#include "analyse/cli/arguments.h"
#include "analyse/cli/commands.h"
#include "analyse/engine/disk_space.h"
#include "analyse/engine/job_status.h"
#include "analyse/engine/load_digests.h"
#include "analyse/engine/merge.h"
#include "analyse/engine/scheduler.h"
#include "analyse/engine/selection.h"
#include "analyse/engine/side_files.h"
#include "analyse/engine/turns.h"
#include "analyse/engine/write_findings.h"
#include "export/terminal/terminal.h"
#include "schemas/version.h"

#include <unistd.h>

#define SUMMARY_SCHEMA 1

static json_t *summarise_run(struct memory *memory, const struct settings *settings, const struct capture_run *run)
{
    json_t *entry = json_pack("{so}", "path", json_of_bytes(memory, run->location->path));
    if (run->state != RUN_FAILED) {
        json_object_update_missing(entry, run->summary);
        json_object_set_new(entry, "output", json_of_bytes(memory, output_root(memory, settings, run->location)));
        json_object_set_new(entry, "reused", json_boolean(run->state == RUN_UP_TO_DATE && !settings->merge));
        json_object_set_new(entry, "spared",
                            json_boolean(!run->location->database && spares_results(settings, run->location)));
    } else {
        const char *error = run->error;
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

static int status_of(const json_t *captures)
{
    size_t complete = 0, failed = 0, count = json_array_size(captures);
    for (size_t i = 0; i < count; i++) {
        complete += text_equal(json_text_at(json_array_get(captures, i), "status"), "complete");
        failed += text_equal(json_text_at(json_array_get(captures, i), "status"), "failed");
    }
    return complete == count ? EXIT_COMPLETE : failed == count ? EXIT_FAILED : EXIT_PARTIAL;
}

/* OUT, or else DIR; if that is a file, the folder that it lies in. */
static const char *results_folder(struct memory *memory, const struct settings *settings)
{
    const char *folder = settings->folder, *name = path_name(folder);
    if (settings->output_folder || is_folder(folder))
        return settings->output_folder ? settings->output_folder : folder;
    return name == folder ? "." : memory_printf(memory, "%.*s", (int)(name - folder), folder);
}

/* Where a rank's results hold more than its raw data, so may the job's. */
static void spare_job_results(const struct settings *settings, struct job *job, const struct capture_runs *runs)
{
    for (size_t i = 0; job->output && i < job->rank_count; i++) {
        if (!spares_results(settings, runs->items[job->ranks[i].capture].location))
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

static void note_time(const struct settings *settings, const char *stage, double *since)
{
    double now = seconds_now();
    if (settings->timings)
        fprintf(stderr, "timing %s %.6f\n", stage, now - *since);
    *since = now;
}

static bool finish_captures(const struct conclusion *conclusion)
{
    const struct capture_runs *runs = conclusion->runs;
    bool is_whole = true;
    for (const struct capture_run *run = runs->items; run < runs->items + runs->count; run++) {
        struct error error;
        list_kept(conclusion->memory, json_object_get(conclusion->summary, "kept"), run->kept_folder, run->kept_files);
        if (run->state == RUN_FAILED || conclusion->settings->merge ||
            carry_side_files(conclusion, run->location, &error))
            continue;
        print_message(conclusion->memory, stderr, error.text);
        is_whole = false;
    }
    return is_whole;
}

/* Whether all that concerns whole jobs was written. What fails is told at once, and costs only itself. */
static bool write_job_results(const struct conclusion *conclusion, double *since)
{
    struct error error;
    bool is_whole = true;
    for (size_t i = 0; i < conclusion->jobs->count; i++) {
        const struct job *job = &conclusion->jobs->items[i];
        if (!job->output || merge_job(conclusion, job, &error))
            continue;
        print_message(conclusion->memory, stderr, error.text);
        is_whole = false;
    }
    note_time(conclusion->settings, "merge", since);
    if (!write_findings(conclusion, &error)) {
        print_message(conclusion->memory, stderr, error.text);
        is_whole = false;
    }
    note_time(conclusion->settings, "conclude", since);
    return is_whole;
}

static void print_results(const struct conclusion *conclusion)
{
    const struct settings *settings = conclusion->settings;
    print_warnings(conclusion->memory, stderr, conclusion->summary);
    if (settings->json) {
        json_dumpf(conclusion->summary, stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
        putchar('\n');
    } else if (!settings->quiet && settings->shard.count) {
        printf("Shard %zu/%zu had %zu captures. When all shards have ended, run the same with --merge for --shard.\n",
               settings->shard.index, settings->shard.count,
               json_array_size(json_object_get(conclusion->summary, "captures")));
    } else if (!settings->quiet) {
        print_summary(conclusion->memory, stdout, conclusion->summary);
        print_jobs(conclusion->memory, stdout, conclusion->jobs, conclusion->folder);
    }
}

static void give_up(void *context, const char *cause)
{
    (void)context;
    fprintf(stderr, "npuanalyse: cannot merge: %s\n", cause);
    _exit(EXIT_FAILED);
}

/* While no worker runs, the whole budget is free. */
static struct memory *whole_budget(const struct settings *settings)
{
    return memory_create(&(struct memory_settings){settings->memory, settings->scratch, give_up, NULL});
}

static int sum_up(const struct settings *settings, const struct capture_runs *runs)
{
    struct memory *memory = whole_budget(settings);
    double since = seconds_now();
    struct jobs jobs = read_results(memory, settings, runs);
    for (size_t i = 0; i < jobs.count; i++)
        spare_job_results(settings, &jobs.items[i], runs);
    json_t *captures = json_array();
    for (size_t i = 0; i < runs->count; i++)
        json_array_append_new(captures, summarise_run(memory, settings, &runs->items[i]));
    attach_damage(&jobs, captures);
    int status = status_of(captures);
    struct conclusion conclusion = {memory,
                                    settings,
                                    runs,
                                    &jobs,
                                    results_folder(memory, settings),
                                    json_pack("{si so s[]}", "schema", SUMMARY_SCHEMA, "captures", captures, "kept")};
    add_job_statuses(memory, &jobs, conclusion.folder, conclusion.summary);
    note_time(settings, "read_jobs", &since);
    if (!finish_captures(&conclusion) && status == EXIT_COMPLETE)
        status = EXIT_PARTIAL;
    if (!settings->shard.count && !write_job_results(&conclusion, &since) && status == EXIT_COMPLETE)
        status = settings->merge ? EXIT_FAILED : EXIT_PARTIAL;
    print_results(&conclusion);
    if (status != EXIT_COMPLETE && settings->shard.must_succeed) {
        print_message(memory, stderr,
                      "this shard exits with 0, or Open MPI would end the others; --merge gives the status");
        status = EXIT_COMPLETE;
    }
    json_decref(conclusion.summary);
    memory_destroy(memory);
    return status;
}

static bool choose_captures(struct memory *memory, const struct settings *settings, struct capture_locations *locations,
                            struct capture_runs *runs, struct error *error)
{
    if (!find_captures(memory, settings->folder, locations, error))
        return false;
    *runs = list_captures(memory, settings, locations);
    if (!locations->count)
        return error_set(error,
                         "no capture found in %s: expected a *_ascend_pt or PROF_* folder with raw data, at any depth",
                         settings->folder);
    return runs->count || settings->shard.count ||
           error_set(error, "none of the %zu captures in %s has a rank that --ranks names", locations->count,
                     settings->folder);
}

/* A shard leaves nothing of a capture in which its filter matches nothing, so the merge must look for itself. */
static void find_unmatched(const struct settings *settings, const struct capture_runs *runs)
{
    struct memory *memory = whole_budget(settings);
    for (struct capture_run *run = runs->items; run < runs->items + runs->count; run++) {
        struct error error;
        bool selects_nothing;
        if (run->state == RUN_FAILED && run->raw_bytes &&
            check_selection(memory, settings, run->location, settings->threads, &selects_nothing, &error) &&
            selects_nothing)
            run->state = RUN_SELECTS_NOTHING;
    }
    memory_destroy(memory);
}

/* Takes them out of the run. Fails if none is left, unless other shards may have a match. */
static bool drop_unmatched(struct memory *memory, const struct settings *settings, struct capture_runs *runs,
                           struct error *error)
{
    size_t left = 0, count = runs->count;
    for (size_t i = 0; i < count + runs->unselected_count; i++)
        if (runs->items[i].state != RUN_SELECTS_NOTHING)
            runs->items[left++] = runs->items[i];
    runs->count = left - runs->unselected_count;
    if (count && !runs->count && settings->shard.count < 2)
        return error_set(error, "no capture in %s has %s", settings->folder, selection_name(settings));
    if (runs->count < count)
        print_message(memory, stderr,
                      memory_printf(memory, "warning: %zu of the %zu captures do not have %s, and were left out",
                                    count - runs->count, count, selection_name(settings)));
    return true;
}

static int analyse_folder(struct memory *memory, const struct settings *settings)
{
    struct error error;
    struct capture_locations locations;
    struct capture_runs runs = {0};
    int turn = take_turn(settings);
    bool has_work = choose_captures(memory, settings, &locations, &runs, &error) &&
                    check_disk_space(memory, settings, &runs, &error);
    if (has_work && settings->merge)
        find_unmatched(settings, &runs);
    else if (has_work)
        schedule_captures(memory, settings, &runs);
    has_work = has_work && drop_unmatched(memory, settings, &runs, &error);
    if (!has_work)
        print_message(memory, stderr, error.text);
    int status = has_work ? sum_up(settings, &runs) : EXIT_FAILED;
    if (turn >= 0)
        close(turn);
    return status;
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
