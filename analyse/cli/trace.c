/* npuanalyse trace: the chosen ranks and steps as one trace for Perfetto. */
#include "analyse/base/escape.h"
#include "analyse/base/json.h"
#include "analyse/capture/archive.h"
#include "analyse/cli/commands.h"
#include "analyse/cli/destination.h"
#include "analyse/cli/verb.h"
#include "analyse/engine/load_digests.h"
#include "analyse/engine/selection.h"
#include "analyse/replay/replay.h"
#include "export/terminal/terminal.h"
#include "export/trace/timeline.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <unistd.h>

#define SUMMARY_SCHEMA 1
#define SECOND ((int64_t)1000000000)
/* How long before its session a rank's first event may lie; and before the first rank's, if its start is unknown. */
#define LEAD_OF_EVENTS (10 * SECOND)
#define LEAD_OF_UNKNOWN_START (3600 * SECOND)

static const char HELP[] =
    "Usage: npuanalyse trace INPUT -o FILE [options]\n"
    "Writes the captures in INPUT as one trace that Perfetto draws correctly, on one corrected clock, with\n"
    "the critical path as a track of its own. INPUT stays as it is.\n\n"
    "  -o FILE            NAME.pftrace is Perfetto's protobuf, which is smaller and opens faster; any other\n"
    "                     name is JSON. Either is compressed if .gz follows. - is standard output\n" COMMON_HELP
    "  --quiet            print only warnings\n";

/* What is known of a capture before any of it is decoded. */
struct placed_rank {
    const char *host;
    int64_t start; /* on its own clock; 0 if unknown */
    struct job_host clock;
};

struct tracer {
    struct verb_input input;
    struct placed_rank *ranks; /* by location */
    struct timeline timeline;
    json_t *written; /* of each rank with events, for the file's metadata */
};

static struct placed_rank *placed(const struct tracer *tracer, const struct capture_run *run)
{
    return &tracer->ranks[run->location - tracer->input.locations.items];
}

/* Returns whether they ran on several hosts. */
static bool place_ranks(struct tracer *tracer)
{
    const struct verb_input *input = &tracer->input;
    const char *first_host = NULL;
    bool has_several = false;
    tracer->ranks = ALLOCATE(input->memory, struct placed_rank, input->locations.count);
    for (const struct capture_run *run = input->runs.items; run < input->runs.items + input->runs.count; run++) {
        struct memory *scrap = memory_create_like(input->memory);
        struct capture capture;
        struct placed_rank *rank = placed(tracer, run);
        if (capture_open(&capture, scrap, run->location, &(struct error){{0}})) {
            const struct facts *facts = &capture.facts;
            /* A doubt only costs the summaries, which then tell the machines apart. */
            rank->host = memory_printf(input->memory, "%s %s %s %" PRId64, facts->host_name, facts->host_uid,
                                       facts->host_mac, facts->host_boot / SECOND);
            rank->start = capture.facts.start;
            first_host = first_host ? first_host : rank->host;
            has_several |= !text_equal(first_host, rank->host);
        }
        capture_close(&capture);
        memory_destroy(scrap);
    }
    return has_several;
}

/* Takes each clock from the jobs of the chosen ranks, or of all ranks. Returns whether every chosen host is tied. */
static bool tie_clocks(struct tracer *tracer, bool of_all_ranks)
{
    const struct verb_input *input = &tracer->input;
    struct memory *memory = verb_input_budget(input);
    struct run_options settings = input->settings;
    settings.steps = (struct ranges){0};
    settings.time = (struct stretch){0};
    settings.selection_text = "";
    settings.ranks = of_all_ranks ? (struct ranges){0} : settings.ranks;
    struct jobs jobs = {0};
    bool are_tied = load_jobs(memory, &settings, &input->locations, &jobs, NULL, &(struct error){{0}});
    for (size_t i = 0; i < jobs.count; i++) {
        const struct job *job = &jobs.items[i];
        for (const struct job_rank *rank = job->ranks; rank < job->ranks + job->rank_count; rank++) {
            const struct job_host *host = &job->hosts[rank->host];
            tracer->ranks[rank->capture].clock =
                (struct job_host){.offset = host->offset, .origin = host->origin, .drift = host->drift};
            are_tied &= !rank->host || host->is_tied || !tracer->ranks[rank->capture].host;
        }
    }
    memory_destroy(memory);
    return are_tied;
}

static void choose_clocks(struct tracer *tracer)
{
    const struct verb_input *input = &tracer->input;
    if (!place_ranks(tracer) || tie_clocks(tracer, false) ||
        (input->runs.count < input->locations.count && tie_clocks(tracer, true)))
        return;
    print_message(input->memory, stderr,
                  "warning: no collective ties some of the hosts together, so their clocks are not corrected");
}

/* The first rank's events are known when the origin is fixed; those of the others are only bounded. */
static void bound_origin(struct tracer *tracer)
{
    const struct capture_runs *runs = &tracer->input.runs;
    tracer->timeline.origin = INT64_MAX;
    for (size_t i = 1; i < runs->count; i++) {
        const struct placed_rank *rank = placed(tracer, &runs->items[i]);
        if (rank->start)
            tracer->timeline.origin =
                MIN(tracer->timeline.origin, corrected_time(&rank->clock, rank->start) - LEAD_OF_EVENTS);
        else if (rank->host)
            tracer->timeline.lead = LEAD_OF_UNKNOWN_START;
    }
}

/* The rank where that tells the captures apart, and otherwise the folder. */
static const char *label_of(const struct verb_input *input, size_t place)
{
    const struct capture_runs *runs = &input->runs;
    const struct capture_run *run = &runs->items[place];
    if (run->rank < 0)
        return runs->count > 1 ? run->location->relative : "";
    bool is_repeated = (place && run[-1].rank == run->rank) || (place + 1 < runs->count && run[1].rank == run->rank);
    return memory_printf(input->memory, "Rank %" PRId64 "%s%s", run->rank, is_repeated ? " of " : "",
                         is_repeated ? run->location->relative : "");
}

static bool write_path(struct tracer *tracer, const struct job *job, struct error *error)
{
    struct job_graph *graph = join_graphs(job, WHOLE_STEPS);
    if (!graph)
        return true;
    struct critical_path path = find_critical_path(graph, NULL, 0);
    job_graph_free(graph);
    struct job_host *clocks = ALLOCATE(job->memory, struct job_host, job->rank_count);
    for (size_t i = 0; i < job->rank_count; i++)
        clocks[i] = tracer->ranks[job->ranks[i].capture].clock;
    return timeline_add_path(&tracer->timeline, job, &path, clocks, error);
}

/* What cannot be read has been reported with the ranks, and only costs the path. */
static bool write_paths(struct tracer *tracer, struct error *error)
{
    const struct verb_input *input = &tracer->input;
    struct memory *memory = verb_input_budget(input);
    struct jobs jobs = {0};
    bool written = true;
    load_jobs(memory, &input->settings, &input->locations, &jobs, NULL, &(struct error){{0}});
    for (size_t i = 0; written && i < jobs.count; i++) {
        tracer->timeline.label = jobs.count > 1 ? jobs.items[i].name : "";
        written = write_path(tracer, &jobs.items[i], error);
    }
    tracer->timeline.label = "";
    memory_destroy(memory);
    return written;
}

static bool write_ranks(struct tracer *tracer, struct error *error)
{
    struct verb_input *input = &tracer->input;
    struct timeline *timeline = &tracer->timeline;
    for (size_t i = 0; i < input->runs.count; i++) {
        const struct capture_run *run = &input->runs.items[i];
        uint32_t numbers_before = timeline->numbers_used;
        timeline->label = label_of(input, i);
        timeline->clock = placed(tracer, run)->clock;
        /* Level0 hides CANN's calls in the vendor's trace, and the arrows that start at them need them. */
        struct visit visit = {&(struct export){.output = &TIMELINE_OUTPUT, .state = timeline},
                              .ignored_traits = TRAIT_TORCH_LEVEL0};
        if (!verb_input_visit(input, run, &visit, error))
            return false;
        if (timeline->numbers_used > numbers_before)
            json_array_append_new(
                tracer->written,
                json_pack("{so so sI sI}", "folder", json_of_bytes(input->memory, run->location->relative), "rank",
                          run->rank < 0 ? json_null() : json_integer(run->rank), "clock_offset_ns",
                          (json_int_t)timeline->clock.offset, "device_shift_ns", (json_int_t)timeline->shift));
    }
    if (input->failed == input->visited)
        return error_set(error, "no capture in %s can be read", input->settings.folder);
    if (!timeline->numbers_used)
        return error_set(error, "the captures in %s hold no events", input->settings.folder);
    return write_paths(tracer, error) && timeline_finish(timeline, input->memory, tracer->written, error);
}

/* Fails if the file is an input of any capture, chosen or not. `origin` gets the state of all inputs. */
static bool check_inputs(const struct verb_input *input, const char *path, uint64_t *origin, struct error *error)
{
    struct stat target, named = {0};
    bool exists = is_standard_output(path) ? fstat(STDOUT_FILENO, &target) == 0 : stat(path, &target) == 0;
    bool is_one_file = stat(input->settings.folder, &named) == 0 && S_ISREG(named.st_mode);
    bool is_input = exists && is_one_file && named.st_dev == target.st_dev && named.st_ino == target.st_ino;
    for (size_t i = 0; i < input->locations.count; i++) {
        struct memory *scrap = memory_create_like(input->memory);
        struct capture capture;
        capture_open(&capture, scrap, &input->locations.items[i], error);
        *origin += capture.file_state;
        for (size_t file = 0; exists && file < capture.input_count; file++)
            is_input |= capture.inputs[file].device == target.st_dev && capture.inputs[file].inode == target.st_ino;
        capture_close(&capture);
        memory_destroy(scrap);
    }
    /* An archive's members are new files in each run. */
    if (is_one_file && packing_of(input->settings.folder) != PACKING_NONE)
        *origin = hash_mix(hash_mix(named.st_ino, (uint64_t)named.st_size), (uint64_t)modification_time(&named));
    return !is_input || error_set(error, "cannot write %s: it is an input", path);
}

static bool has_selection(const struct verb_input *input, struct error *error)
{
    struct memory *memory = verb_input_budget(input);
    const struct run_options *settings = &input->settings;
    bool has_match = !*settings->selection_text, is_checked = false;
    for (size_t i = 0; !has_match && i < input->runs.count; i++) {
        bool selects_nothing;
        if (!check_selection(memory, settings, input->runs.items[i].location, settings->threads, &selects_nothing,
                             error))
            continue;
        is_checked = true;
        has_match = !selects_nothing;
    }
    memory_destroy(memory);
    return has_match ||
           (is_checked && error_set(error, "no capture in %s has %s", settings->folder, selection_name(settings)));
}

static const struct timeline_format *format_of(const char *path)
{
    static const char *const PATTERNS[] = {"*.pftrace", "*.pftrace.gz", "*.perfetto-trace", "*.perfetto-trace.gz"};
    for (size_t i = 0; i < COUNT_OF(PATTERNS); i++)
        if (fnmatch(PATTERNS[i], path, FNM_CASEFOLD) == 0)
            return &TIMELINE_PROTOBUF;
    return &TIMELINE_JSON;
}

static bool write_trace(struct tracer *tracer, const char *path, struct error *error)
{
    uint64_t origin = 0;
    if (!check_inputs(&tracer->input, path, &origin, error) || !has_selection(&tracer->input, error))
        return false;
    struct destination destination;
    bool written = destination_open(&destination, tracer->input.memory, path, error);
    if (written) {
        destination.origin = origin;
        destination.sink.is_gzip = destination.is_staged && ends_with(path, ".gz");
        tracer->timeline.format = format_of(path);
        tracer->timeline.sink = &destination.sink;
        choose_clocks(tracer);
        bound_origin(tracer);
        written = write_ranks(tracer, error);
        tracer->timeline.sink = NULL;
    }
    return destination_close(&destination, written, error);
}

static void warn_of_count(struct memory *memory, uint64_t count, const char *what)
{
    if (count)
        print_message(memory, stderr, memory_printf(memory, "warning: %s: %" PRIu64, what, count));
}

static void print_result(const struct tracer *tracer, const char *path, bool as_json)
{
    const struct timeline *timeline = &tracer->timeline;
    struct memory *memory = tracer->input.memory;
    json_t *result = json_pack("{si so sO sI sI}", "schema", SUMMARY_SCHEMA, "output", json_of_bytes(memory, path),
                               "captures", tracer->input.captures, "slices", (json_int_t)timeline->slices, "arrows",
                               (json_int_t)timeline->arrows);
    if (as_json) {
        json_dumpf(result, stdout, JSON_INDENT(1));
        putchar('\n');
    } else {
        struct buffer name = {.memory = memory};
        size_t count = json_array_size(tracer->written);
        escape_terminal(&name, path);
        printf("Wrote %s: %" PRIu64 " slices and %" PRIu64 " arrows of %zu capture%s. Open it in Perfetto.\n",
               buffer_text(&name), timeline->slices, timeline->arrows, count, count == 1 ? "" : "s");
    }
    json_decref(result);
}

static bool check_path(const char *path, bool prints_json, struct error *error)
{
    if (!path || !*path) {
        error_set(error, "name the file to write with -o, such as -o job.pftrace");
        return false;
    }
    return !prints_json || !is_standard_output(path) ||
           error_set(error, "--json and the trace cannot both go to standard output");
}

int run_trace(struct memory *memory, int count, char *const *words)
{
    struct common_options common = {0};
    const char *path = NULL;
    bool quiet = false;
    const struct option_row options[] = {
        {"output", 'o', .value = &path}, {"quiet", 'q', .flag = &quiet}, COMMON_OPTIONS(common), {0}};
    struct operands operands = {0};
    struct error error;
    if (!parse_arguments(count, words, options, 1, &operands, &error))
        return usage_error(memory, "trace", &error);
    if (common.help) {
        fputs(HELP, stdout);
        return EXIT_COMPLETE;
    }
    struct tracer tracer = {.written = json_array()};
    int status = EXIT_FAILED;
    if (!verb_input_configure(&tracer.input, memory, &common, operands.items[0], &error) ||
        !check_path(path, common.json, &error)) {
        status = usage_error(memory, "trace", &error);
    } else if (verb_input_find(&tracer.input, &error) && write_trace(&tracer, path, &error)) {
        status = tracer.input.failed || tracer.input.damaged ? EXIT_PARTIAL : EXIT_COMPLETE;
        warn_of_count(memory, tracer.timeline.backward_arrows,
                      "arrows left out, as their work ended before its launch");
        warn_of_count(memory, tracer.timeline.early_events,
                      "events from long before profiling, cut at the trace's start");
        if (tracer.timeline.largest_shift && !quiet)
            print_message(
                memory, stderr,
                memory_printf(memory,
                              "device times are shifted by up to %.1f µs, so that no task starts before its launch",
                              (double)tracer.timeline.largest_shift / 1e3));
        if (!is_standard_output(path) && (common.json || !quiet))
            print_result(&tracer, path, common.json);
    }
    verb_input_close(&tracer.input);
    json_decref(tracer.written);
    return status == EXIT_FAILED ? failure(memory, error.text) : status;
}
