#include "analyse/cli/analyse_options.h"

#include "analyse/capture/format.h"
#include "analyse/cli/commands.h"
#include "analyse/cli/common_options.h"
#include "analyse/engine/catalogue.h"

#define HELP_WIDTH 100
#define HELP_INDENT 21

static const char OPTIONS[] =
    "\n"
    "Options:\n"
    "  --export text|db   text (the default) writes the text files and the databases; db only the databases\n"
    "  -o OUT             write below OUT in the same layout, and leave DIR untouched\n"
    "  --ranks 0-7,12     only these ranks\n"
    "  --steps 3-5        only these profiler steps\n"
    "  --time 0.5-2       only these seconds after each capture's start; either end may be left out\n" PEAK_HELP
    "  -j N               threads and processes in all (default: the cores that this job may use)\n"
    "  --memory 2G        memory in all; the rest spills to disk (default: 3/4 of the job's limit)\n"
    "  --scratch FOLDER   where to spill and unpack (default: $SLURM_TMPDIR, $TMPDIR or /var/tmp)\n"
    "  --shard i/N|auto   analyse only share i, from 0, of the captures; auto asks Slurm or the MPI launcher\n"
    "  --merge            analyse nothing, and write the job's results from what the shards left\n"
    "  --force            redo captures whose outputs are up to date\n"
    "  --sync             sync the outputs to disk before calling them done\n"
    "  --json             print the summary, or the failure, as JSON\n"
    "  --quiet            print no summary and no progress\n"
    "  --timings          print each stage's time, the total work and the longest chain on stderr\n"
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
    fputs("Finds what slows a job on Ascend NPUs: late ranks, slow kernels and links, uneven load, an idle device.\n"
          "Also writes its traces, tables and databases.\n\n"
          "DIR is any of these, whatever its name; or a folder, zip or tar that holds some, at any depth:\n",
          out);
    for (size_t i = 0; i < INPUT_FORMAT_COUNT; i++)
        fprintf(out, "  %s\n", INPUT_FORMATS[i].description);
    fputs("\nUsage:\n"
          "  npuanalyse DIR [options]                  findings, a report, and the outputs of every capture\n",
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

static bool parse_only(struct memory *memory, struct run_options *options, struct error *error)
{
    char *rest = memory_printf(memory, "%s", options->only);
    options->only = "";
    for (char *word; (word = strsep(&rest, ","));) {
        const char *key = key_for(word);
        if (!key)
            return error_set(error, "--only: there is no output named \"%s\"", word);
        options->only = memory_printf(memory, "%s,%s", options->only, key);
    }
    for (const struct output *output = OUTPUTS; output < OUTPUTS + OUTPUT_COUNT; output++)
        if (options->only_databases && !output->with_databases && list_holds(options->only, ',', output->key))
            return error_set(error, "--only %s is a text file, which --export db does not write", output->key);
    return true;
}

bool parse_analyse_options(struct memory *memory, int count, char *const *words, struct analyse_options *options,
                           struct error *error)
{
    *options = (struct analyse_options){0};
    struct run_options *run = &options->run;
    struct common_options common = {0};
    const char *export = "text", *shard = NULL;
    const struct option_row rows[] = {{"export", .value = &export},
                                      {"output", 'o', .value = &run->output_folder},
                                      {"only", .value = &run->only},
                                      {"shard", .value = &shard},
                                      {"merge", .flag = &run->merge},
                                      {"force", .flag = &run->force},
                                      {"sync", .flag = &run->sync},
                                      {"quiet", 'q', .flag = &options->quiet},
                                      {"timings", .flag = &options->run.timings},
                                      {"version", .flag = &options->version},
                                      PEAK_OPTIONS(common),
                                      COMMON_OPTIONS(common),
                                      {0}};
    struct operands operands;
    if (!parse_arguments(count, words, rows, 1, &operands, error))
        return false;
    options->json = common.json;
    options->help = common.help;
    if (options->help || options->version)
        return true;
    if (run->output_folder && !*run->output_folder)
        return error_set(error, "-o takes a folder");
    run->only_databases = text_equal(export, "db");
    if (!run->only_databases && !text_equal(export, "text"))
        return error_set(error, "--export takes text or db, not \"%s\"", export);
    if (run->merge && (shard || run->only))
        return error_set(error, "--merge reads what all shards left, and goes with neither --shard nor --only");
    return (!shard || parse_shard(shard, &run->shard, error)) && (!run->only || parse_only(memory, run, error)) &&
           apply_common_options(memory, &common, operands.items[0], run, error);
}
