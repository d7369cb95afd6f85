/* npuanalyse flame: a flame graph and the hot functions of perf samples. */
#include "analyse/base/escape.h"
#include "analyse/base/toml.h"
#include "analyse/capture/perf_input.h"
#include "analyse/cli/arguments.h"
#include "analyse/cli/commands.h"
#include "analyse/cli/destination.h"
#include "analyse/decode/collected.h"
#include "analyse/report/collected.h"
#include "export/perf_files.h"
#include "export/terminal.h"

#include <fcntl.h>
#include <unistd.h>

#define DEFAULT_CONFIG "config.toml"

static const char HELP[] =
    "Usage: npuanalyse flame INPUT [options]\n"
    "Draws a flame graph, prints the hot functions, and writes their stacks to call_stacks.txt beside the graph.\n"
    "INPUT is a perf.data, `perf script` text, folded stacks, a *_host folder of npucollect, or - for stdin.\n\n"
    "  -o, --output_svg FILE   default: flamegraph.svg\n"
    "  --folded FILE           also write the folded stacks\n"
    "  --config FILE           [perf] threshold and ignores; default: config.toml, if it is there\n"
    "  --pid, --tid            add the process, or process and thread, to the command\n"
    "  --kernel, --jit, --all  mark kernel frames, JIT frames, or both\n"
    "  --addrs                 show the address of a frame that has no symbol\n"
    "  --perf_data FILE        the same as INPUT\n"
    "  --perf_bin PROGRAM      the perf that reads a perf.data\n"
    "  --quiet                 print no table\n";

struct flame {
    const char *input, *svg, *folded, *config, *perf;
    struct perf_naming naming;
    bool quiet, help;

    struct hot_settings hot;
    json_t *document; /* of the config file */
    struct profile profile;
    bool is_partial;
};

typedef bool file_writer(const struct profile *profile, struct sink *sink, struct error *error);

static bool parse_flame(struct flame *flame, int count, char *const *words, struct error *error)
{
    const char *not_needed;
    bool all = false;
    const struct option options[] = {{"output-svg", 'o', &flame->svg, NULL},
                                     {"output", 0, &flame->svg, NULL},
                                     {"folded", 0, &flame->folded, NULL},
                                     {"config", 0, &flame->config, NULL},
                                     {"perf-data", 0, &flame->input, NULL},
                                     {"perf-bin", 0, &flame->perf, NULL},
                                     {"flamegraph-path", 0, &not_needed, NULL},
                                     {"pid", 0, NULL, &flame->naming.pid},
                                     {"tid", 0, NULL, &flame->naming.tid},
                                     {"kernel", 0, NULL, &flame->naming.kernel},
                                     {"jit", 0, NULL, &flame->naming.jit},
                                     {"addrs", 0, NULL, &flame->naming.addresses},
                                     {"all", 0, NULL, &all},
                                     {"quiet", 'q', NULL, &flame->quiet},
                                     {"help", 'h', NULL, &flame->help},
                                     {0}};
    struct operands operands;
    if (!parse_arguments(count, words, options, 1, &operands, error))
        return false;
    flame->naming.kernel |= all;
    flame->naming.jit |= all;
    if (operands.count && flame->input)
        return error_set(error, "two inputs: %s and %s", operands.items[0], flame->input);
    flame->input = operands.count ? operands.items[0] : flame->input;
    return flame->input || flame->help || error_set(error, "flame needs an input, such as perf.data");
}

static bool take_settings(struct flame *flame, const json_t *table, struct error *error)
{
    const json_t *threshold = json_object_get(table, "threshold"), *ignores = json_object_get(table, "ignores");
    if (threshold &&
        (!json_is_number(threshold) || json_number_value(threshold) < 0 || json_number_value(threshold) > 1))
        return error_set(error, "[perf] threshold must be a fraction from 0 to 1, such as 0.05 for 5%%");
    bool are_names = json_is_array(ignores);
    for (size_t i = 0; i < json_array_size(ignores); i++)
        are_names &= json_is_string(json_array_get(ignores, i));
    if (ignores && !are_names)
        return error_set(error, "[perf] ignores must be a list of names, such as [\"main\"]");
    flame->hot = (struct hot_settings){threshold ? json_number_value(threshold) : DEFAULT_HOT_THRESHOLD, ignores};
    return true;
}

static bool read_config(struct flame *flame, struct error *error)
{
    if (!flame->config && access(DEFAULT_CONFIG, F_OK) != 0)
        return true;
    const char *path = flame->config ? flame->config : DEFAULT_CONFIG;
    struct buffer text = {.memory = flame->profile.memory};
    if (!read_text_file(path, &text, error))
        return false;
    flame->document = toml_parse(text.memory, buffer_text(&text), error);
    return (flame->document && take_settings(flame, json_object_get(flame->document, "perf"), error)) ||
           error_wrap(error, "%s", path);
}

static void warn(const struct flame *flame, const char *text)
{
    print_message(flame->profile.memory, stderr, memory_printf(flame->profile.memory, "warning: %s", text));
}

static bool read_samples(struct flame *flame, struct error *error)
{
    struct memory *memory = flame->profile.memory;
    if (is_folder(flame->input)) {
        const char *text = path_join(memory, flame->input, CAPTURE_PERF_TEXT_FILE);
        flame->input = is_file(text) ? text : path_join(memory, flame->input, CAPTURE_PERF_DATA_FILE);
    }
    struct perf_input input;
    if (!perf_input_open(&input, memory, flame->input, flame->perf, error))
        return false;
    struct perf_tally tally = fold_perf_text(&flame->profile, &input.text, flame->naming);
    flame->is_partial = !perf_input_close(&input, error);
    if (!tally.samples)
        return !flame->is_partial && error_set(error, "%s holds no perf samples or folded stacks", flame->input);
    if (flame->is_partial)
        warn(flame, error->text);
    if (tally.unread_lines)
        warn(flame,
             memory_printf(memory, "%s: %llu lines are no part of a sample, the first being line %llu", flame->input,
                           (unsigned long long)tally.unread_lines, (unsigned long long)tally.first_unread_line));
    if (tally.other_events)
        warn(flame,
             memory_printf(memory, "%s: only the first kind of event counts; %llu samples of other kinds are left out",
                           flame->input, (unsigned long long)tally.other_events));
    return true;
}

static bool write_file(const struct flame *flame, const char *path, file_writer *write, struct error *error)
{
    struct stat target, input;
    if (stat(path, &target) == 0 && S_ISREG(target.st_mode) && stat(flame->input, &input) == 0 &&
        target.st_dev == input.st_dev && target.st_ino == input.st_ino)
        return error_set(error, "cannot write %s: it is the input", path);
    struct destination destination;
    bool written = destination_open(&destination, flame->profile.memory, path, error) &&
                   write(&flame->profile, &destination.sink, error);
    return destination_close(&destination, written, error);
}

static void print_table(const struct flame *flame, const char *call_stacks)
{
    const struct hot_function_table *functions = flame->profile.hot_function;
    struct buffer text = {.memory = flame->profile.memory};
    bool has_samples = functions->samples[0] != NO_INTEGER;
    printf("Functions with at least %g%% of the weight:\n\n  Percentage  %12s  Function\n", 100 * flame->hot.threshold,
           has_samples ? "Samples" : "Count");
    for (row_id row = 0; row < functions->count; row++) {
        if (!functions->is_hot[row])
            continue;
        text.length = 0;
        escape_terminal(&text, text_of(&flame->profile, functions->name[row]));
        printf("  %9.2f%%  %12lld  %s\n", functions->percent[row],
               (long long)(has_samples ? functions->samples[row] : functions->weight[row]), buffer_text(&text));
    }
    text.length = 0;
    escape_terminal(&text, memory_printf(text.memory, "Wrote %s and %s", flame->svg, call_stacks));
    printf("\n%s\n", buffer_text(&text));
}

static bool draw(struct flame *flame, struct error *error)
{
    struct memory *memory = flame->profile.memory;
    if (!read_config(flame, error) || !read_samples(flame, error))
        return false;
    rank_hot_functions(&flame->profile, &flame->hot);
    const char *call_stacks = path_join(memory, destination_folder(memory, flame->svg), "call_stacks.txt");
    if (!write_file(flame, flame->svg, write_perf_flamegraph, error) ||
        (flame->folded && !write_file(flame, flame->folded, write_perf_folded, error)) ||
        !write_file(flame, call_stacks, write_call_stacks, error))
        return false;
    bool stdout_is_taken = false;
    for (const char *const *path = (const char *[]){flame->svg, flame->folded, NULL}; *path; path++)
        stdout_is_taken |= is_standard_output(*path);
    if (!flame->quiet && !stdout_is_taken)
        print_table(flame, call_stacks);
    return true;
}

int run_flame(struct memory *memory, int count, char *const *words)
{
    static const enum table_id TABLES[] = {TABLE_perf_stack, TABLE_hot_function, TABLE_hot_stack};
    struct flame flame = {.svg = "flamegraph.svg", .perf = "perf", .hot = {DEFAULT_HOT_THRESHOLD, NULL}};
    struct error error;
    if (!parse_flame(&flame, count, words, &error))
        return usage_error(memory, "flame", &error);
    if (flame.help) {
        fputs(HELP, stdout);
        return EXIT_COMPLETE;
    }
    flame.profile = (struct profile){.memory = memory, .strings = strings_create(memory)};
    for (size_t i = 0; i < COUNT_OF(TABLES); i++)
        flame.profile.tables[TABLES[i]] = table_create(memory, &TABLE_SCHEMAS[TABLES[i]]);
    bool drawn = draw(&flame, &error);
    if (!drawn)
        print_message(memory, stderr, error.text);
    json_decref(flame.document);
    strings_destroy(flame.profile.strings);
    return !drawn ? EXIT_FAILED : flame.is_partial ? EXIT_PARTIAL : EXIT_COMPLETE;
}
