/* The main command: hands its options to the engine, and prints what that tells. */
#include "analyse/base/stopwatch.h"
#include "analyse/cli/analyse_options.h"
#include "analyse/cli/commands.h"
#include "analyse/cli/progress.h"
#include "analyse/engine/run.h"
#include "analyse/engine/unpacked.h"
#include "export/terminal/jobs_text.h"
#include "export/terminal/terminal.h"
#include "schemas/version.h"

struct console {
    struct memory *memory;
    const struct analyse_options *options;
    struct progress progress;
    struct work_cost workers;
    bool has_concluded;
};

static void show_message(void *context, const char *text)
{
    const struct console *console = context;
    print_message(console->memory, stderr, with_original_paths(console->memory, text));
}

static void show_failure(void *context, const char *cause)
{
    const struct console *console = context;
    failure(console->memory, cause);
}

static void show_time(void *context, const char *stage, double seconds)
{
    const struct console *console = context;
    if (console->options->run.timings)
        fprintf(stderr, "timing %s %.6f\n", stage, seconds);
}

/* What this process does itself counts as serial. */
static void show_total_times(struct console *console)
{
    double own = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    show_time(console, "total_work", own + console->workers.work);
    show_time(console, "longest_chain", own + console->workers.chain);
}

static void start_bar(void *context, size_t captures)
{
    struct console *console = context;
    console->progress = progress_start(captures, console->options->quiet || console->options->run.timings);
}

static void update_bar(void *context, size_t finished_captures, double share)
{
    struct console *console = context;
    progress_update(&console->progress, finished_captures, share);
}

static void end_bar(void *context, struct work_cost cost)
{
    struct console *console = context;
    console->workers = cost;
    progress_end(&console->progress);
}

static void show_results(void *context, const struct conclusion *conclusion)
{
    struct console *console = context;
    const struct analyse_options *options = console->options;
    console->has_concluded = true;
    print_warnings(conclusion->memory, stderr, conclusion->summary);
    if (options->json) {
        json_dumpf(conclusion->summary, stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
        putchar('\n');
    } else if (!options->quiet && options->run.shard.count) {
        printf("Shard %zu/%zu had %zu captures. When all shards have ended, run the same with --merge for --shard.\n",
               options->run.shard.index, options->run.shard.count,
               json_array_size(json_object_get(conclusion->summary, "captures")));
    } else if (!options->quiet) {
        print_summary(conclusion->memory, stdout, conclusion->summary);
        print_jobs(conclusion->memory, stdout, conclusion->jobs, conclusion->folder);
    }
}

static void give_up_merging(void *context, const char *cause)
{
    struct error error;
    error_set(&error, "cannot merge: %s", cause);
    exit_exhausted(context, error.text);
}

static int analyse(struct memory *memory, const struct analyse_options *options)
{
    struct console console = {.memory = memory, .options = options};
    const struct listener listener = {&console,   show_message, show_failure, show_time,      start_bar,
                                      update_bar, end_bar,      show_results, give_up_merging};
    enum run_status status = analyse_folder(memory, &options->run, &listener);
    show_total_times(&console);
    if (status != STATUS_COMPLETE && console.has_concluded && options->run.shard.must_succeed) {
        print_message(memory, stderr,
                      "this shard exits with 0, or Open MPI would end the others; --merge gives the status");
        return EXIT_COMPLETE;
    }
    return status == STATUS_COMPLETE ? EXIT_COMPLETE : status == STATUS_PARTIAL ? EXIT_PARTIAL : EXIT_FAILED;
}

int run_analyse(struct memory *memory, int count, char *const *words)
{
    struct analyse_options options;
    struct error error;
    if (!parse_analyse_options(memory, count, words, &options, &error))
        return usage_error(memory, "", &error);
    if (options.help)
        print_help(stdout);
    else if (options.version)
        puts("npuanalyse " NPUPROF_VERSION);
    return options.help || options.version ? EXIT_COMPLETE : analyse(memory, &options);
}
