#include "analyse/cli/settings.h"

#include "analyse/cli/arguments.h"
#include "analyse/cli/commands.h"
#include "analyse/engine/catalogue.h"
#include "analyse/engine/resources.h"
#include "analyse/model/rank_digest.h"

#define MOST_THREADS_ASKED 4096
#define HELP_WIDTH 100
#define HELP_INDENT 21

static const char OPTIONS[] =
    "\n"
    "Options:\n"
    "  --export text|db   text (the default) writes the text files and the databases; db only the databases\n"
    "  -o OUT             write below OUT in the same layout, and leave DIR untouched\n"
    "  --ranks 0-7,12     only these ranks\n"
    "  --steps 3-5        only these profiler steps\n"
    "  --time 0.5-2       only these seconds after each capture's start; either end may be left out\n"
    "  -j N               threads and processes in all (default: the cores that this job may use)\n"
    "  --memory 2G        memory in all; the rest spills to disk (default: 3/4 of the job's limit)\n"
    "  --scratch FOLDER   where to spill (default: $SLURM_TMPDIR, $TMPDIR or /var/tmp)\n"
    "  --shard i/N|auto   analyse only share i, from 0, of the captures; auto asks Slurm or the MPI launcher\n"
    "  --merge            analyse nothing, and write the job's results from what the shards left\n"
    "  --force            redo captures whose outputs are up to date\n"
    "  --sync             sync the outputs to disk before calling them done\n"
    "  --json             print the summary as JSON\n"
    "  --quiet            print no summary and no progress\n"
    "  --timings          print the time of each stage on stderr\n"
    "  --help, --version\n"
    "  --only LIST        write just these outputs, with commas between them, and decode only what they need:";

static const char STATUSES[] =
    "\n\nExit status: 0 complete, 1 failed or no capture found, 2 wrong usage, 3 partial: outputs were\n"
    "written, but data was damaged or some captures failed.\n";

static bool is_first_with_key(const struct output *output)
{
    for (const struct output *earlier = OUTPUTS; earlier < output; earlier++)
        if (text_equal(earlier->key, output->key))
            return false;
    return true;
}

void print_help(FILE *out)
{
    fputs("Turns raw Ascend NPU profiles into traces, tables and databases.\n\n"
          "Usage:\n"
          "  npuanalyse DIR [options]                  every *_ascend_pt or PROF_* capture at or below DIR\n",
          out);
    for (const struct command *command = COMMANDS; command->name; command++)
        fprintf(out, "  npuanalyse %-30s %s\n", command->usage, command->purpose);
    fputs(OPTIONS, out);
    size_t column = HELP_WIDTH;
    for (const struct output *output = OUTPUTS; output < OUTPUTS + OUTPUT_COUNT; output++) {
        if (!is_first_with_key(output))
            continue;
        if (column + strlen(output->key) >= HELP_WIDTH)
            column = (size_t)fprintf(out, "\n%*s", HELP_INDENT - 1, "");
        column += (size_t)fprintf(out, " %s", output->key);
    }
    fputs(STATUSES, out);
}

/* An output may be named by its key or by its file, with - or _ between words. */
static const char *key_for(char *word)
{
    for (char *dash = word; (dash = strchr(dash, '-'));)
        *dash = '_';
    for (const struct output *output = OUTPUTS; output < OUTPUTS + OUTPUT_COUNT; output++) {
        const char *file = output->file ? output->file : "";
        bool is_stem = *word && starts_with(file, word) && file[strlen(word)] && strchr(".%", file[strlen(word)]);
        if (text_equal(word, output->key) || (*word && text_equal(word, file)) || is_stem)
            return output->key;
    }
    return text_equal(word, "op_summary") ? "kernel_details" : NULL;
}

static bool parse_only(struct memory *memory, struct settings *settings, struct error *error)
{
    char *rest = memory_printf(memory, "%s", settings->only);
    settings->only = "";
    for (char *word; (word = strsep(&rest, ","));) {
        const char *key = key_for(word);
        if (!key)
            return error_set(error, "--only: there is no output named \"%s\"", word);
        settings->only = memory_printf(memory, "%s,%s", settings->only, key);
    }
    for (const struct output *output = OUTPUTS; output < OUTPUTS + OUTPUT_COUNT; output++)
        if (settings->only_databases && !output->with_databases && list_holds(settings->only, ',', output->key))
            return error_set(error, "--only %s is a text file, which --export db does not write", output->key);
    return true;
}

static bool parse_limits(struct memory *memory, const char *threads, const char *size, struct settings *settings,
                         struct error *error)
{
    uint64_t count = 0;
    if (threads && (!parse_unsigned(threads, strlen(threads), &count) || !count || count > MOST_THREADS_ASKED))
        return error_set(error, "-j takes a number from 1 to %d, not \"%s\"", MOST_THREADS_ASKED, threads);
    unsigned sharers = MAX(settings->shard.on_host, 1);
    settings->threads = threads ? (unsigned)count : share_of_cores(allowed_cores(memory, ""), sharers);
    if (size && (!parse_size(size, &settings->memory) || settings->memory < LEAST_MEMORY))
        return error_set(error, "--memory takes a size of at least %zuM, such as 2G, not \"%s\"", LEAST_MEMORY / MIB,
                         size);
    if (!size)
        settings->memory = allowed_memory(memory, "") / sharers;
    settings->memory = MAX(settings->memory, LEAST_MEMORY);
    settings->scratch = settings->scratch ? settings->scratch : scratch_folder();
    return true;
}

static bool parse_selection(struct memory *memory, const char *steps, const char *time, struct settings *settings,
                            struct error *error)
{
    if (steps && time)
        return error_set(error, "give --steps or --time, not both");
    if (steps && !ranges_parse(memory, steps, &settings->steps))
        return error_set(error, "--steps takes numbers and ranges such as 3-5, not \"%s\"", steps);
    if (time && !stretch_parse(time, &settings->time))
        return error_set(error, "--time takes a range of seconds such as 0.5-2, not \"%s\"", time);
    settings->selection_text = time ? memory_printf(memory, "%s s", time) : steps ? steps : "";
    return true;
}

bool parse_settings(struct memory *memory, int count, char *const *words, struct settings *settings,
                    struct error *error)
{
    *settings = (struct settings){0};
    const char *export = "text", *ranks = NULL, *steps = NULL, *time = NULL, *threads = NULL, *size = NULL,
               *shard = NULL;
    const struct option options[] = {{"export", .value = &export},
                                     {"output", 'o', .value = &settings->output_folder},
                                     {"only", .value = &settings->only},
                                     {"ranks", .value = &ranks},
                                     {"steps", .value = &steps},
                                     {"time", .value = &time},
                                     {"jobs", 'j', .value = &threads},
                                     {"memory", .value = &size},
                                     {"scratch", .value = &settings->scratch},
                                     {"shard", .value = &shard},
                                     {"merge", .flag = &settings->merge},
                                     {"force", .flag = &settings->force},
                                     {"sync", .flag = &settings->sync},
                                     {"json", .flag = &settings->json},
                                     {"quiet", 'q', .flag = &settings->quiet},
                                     {"timings", .flag = &settings->timings},
                                     {"help", 'h', .flag = &settings->help},
                                     {"version", .flag = &settings->version},
                                     {0}};
    struct operands operands;
    if (!parse_arguments(count, words, options, 1, &operands, error))
        return false;
    if (settings->help || settings->version)
        return true;
    if (!operands.count)
        return error_set(error, "name the folder that holds the captures");
    settings->folder = operands.items[0];
    if (settings->output_folder && !*settings->output_folder)
        return error_set(error, "-o takes a folder");
    settings->only_databases = text_equal(export, "db");
    if (!settings->only_databases && !text_equal(export, "text"))
        return error_set(error, "--export takes text or db, not \"%s\"", export);
    if (ranks && !ranges_parse(memory, ranks, &settings->ranks))
        return error_set(error, "--ranks takes numbers and ranges such as 0-7,12, not \"%s\"", ranks);
    if (!parse_selection(memory, steps, time, settings, error))
        return false;
    if (settings->merge && (shard || settings->only))
        return error_set(error, "--merge reads what all shards left, and goes with neither --shard nor --only");
    if (shard && !parse_shard(shard, &settings->shard, error))
        return false;
    return (!settings->only || parse_only(memory, settings, error)) &&
           parse_limits(memory, threads, size, settings, error);
}

bool is_requested(const struct settings *settings, const struct output *output)
{
    return settings->only ? list_holds(settings->only, ',', output->key)
                          : output->with_databases || !settings->only_databases;
}

bool wants_digests(const struct settings *settings)
{
    return !settings->only || list_holds(settings->only, ',', DIGEST_KEY);
}
