/* npuanalyse flame: a flame graph and the hot functions of perf samples. */
#include "analyse/base/escape.h"
#include "analyse/base/toml.h"
#include "analyse/cli/arguments.h"
#include "analyse/cli/commands.h"
#include "analyse/cli/destination.h"
#include "analyse/cli/flame_files.h"
#include "analyse/engine/unpacked.h"
#include "analyse/input/perf/open.h"
#include "analyse/input/perf/samples.h"
#include "analyse/rank/hot_functions.h"
#include "export/flame/flamegraph.h"
#include "export/flame/perf_files.h"
#include "export/terminal/terminal.h"

static const char HELP[] =
    "Usage: npuanalyse flame INPUT [options]\n"
    "Draws a flame graph and prints the hot functions.\n"
    "INPUT is a perf.data, `perf script` text, folded stacks, a folder or archive with one, or - for stdin.\n\n"
    "  -o, --output_svg FILE   default: flamegraph.svg; beside FILE, call_stacks.txt gets the hot stacks\n"
    "  --folded FILE           also write the folded stacks\n"
    "  --config FILE           [perf] threshold and ignores; default: config.toml, if it is there\n"
    "  --event NAME            the event that counts, if there are several; default: the first\n"
    "  --pid, --tid            add the process, or process and thread, to the command\n"
    "  --kernel, --jit, --all  mark kernel frames, JIT frames, or both\n"
    "  --addrs                 show the address of a frame that has no symbol\n"
    "  --perf_data FILE        the same as INPUT\n"
    "  --perf_bin PROGRAM      the perf that reads a perf.data\n"
    "  --quiet                 print no table\n";

struct flame {
    struct flame_files files;
    const char *perf;
    struct perf_naming naming;
    bool quiet, help;

    struct hot_settings hot;
    json_t *perf_table; /* of the config file */
    struct profile profile;
    uint64_t origin; /* as in struct destination */
    bool is_partial;
};

typedef bool file_writer(const struct profile *profile, struct sink *sink, struct error *error);

static bool parse_flame(struct flame *flame, int count, char *const *words, struct error *error)
{
    const char *not_needed;
    bool all = false;
    const struct option_row options[] = {{"output-svg", 'o', .value = &flame->files.svg},
                                         {"output_svg", .value = &flame->files.svg},
                                         {"output", .value = &flame->files.svg},
                                         {"folded", .value = &flame->files.folded},
                                         {"event", .value = &flame->naming.event},
                                         {"config", .value = &flame->files.config},
                                         {"perf-data", .value = &flame->files.input},
                                         {"perf_data", .value = &flame->files.input},
                                         {"perf-bin", .value = &flame->perf},
                                         {"perf_bin", .value = &flame->perf},
                                         {"flamegraph-path", .value = &not_needed},
                                         {"flamegraph_path", .value = &not_needed},
                                         {"pid", .flag = &flame->naming.pid},
                                         {"tid", .flag = &flame->naming.tid},
                                         {"kernel", .flag = &flame->naming.kernel},
                                         {"jit", .flag = &flame->naming.jit},
                                         {"addrs", .flag = &flame->naming.addresses},
                                         {"all", .flag = &all},
                                         {"quiet", 'q', .flag = &flame->quiet},
                                         {"help", 'h', .flag = &flame->help},
                                         {0}};
    struct operands operands;
    if (!parse_arguments(count, words, options, 1, &operands, error))
        return false;
    flame->naming.kernel |= all;
    flame->naming.jit |= all;
    if (operands.count && flame->files.input)
        return error_set(error, "two inputs: %s and %s", operands.items[0], flame->files.input);
    flame->files.input = operands.count ? operands.items[0] : flame->files.input;
    return flame->files.input || flame->help || error_set(error, "flame needs an input, such as perf.data");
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
    const char *path = flame->files.config;
    if (!path)
        return true;
    struct buffer text = {.memory = flame->profile.memory};
    if (!read_text_file(path, &text, error))
        return false;
    flame->perf_table = toml_read_table(text.memory, buffer_text(&text), "perf", error);
    return (flame->perf_table && take_settings(flame, flame->perf_table, error)) || error_wrap(error, "%s", path);
}

static void warn(const struct flame *flame, const char *text)
{
    struct memory *memory = flame->profile.memory;
    print_message(memory, stderr, memory_printf(memory, "warning: %s", with_original_paths(memory, text)));
}

static void warn_of_unread(const struct flame *flame, const struct perf_tally *tally)
{
    struct memory *memory = flame->profile.memory;
    if (tally->unread_lines)
        warn(flame, memory_printf(memory, "%s: %llu lines are no part of a sample, the first being line %llu",
                                  flame->files.input, (unsigned long long)tally->unread_lines,
                                  (unsigned long long)tally->first_unread_line));
    if (tally->lost)
        warn(flame, memory_printf(memory, "%s: perf lost %llu samples while it recorded", flame->files.input,
                                  (unsigned long long)tally->lost));
    if (tally->other_events && !flame->naming.event)
        warn(flame, memory_printf(
                        memory, "%s: this shows %s; for the %llu samples of other kinds, use --event, as in --event %s",
                        flame->files.input, tally->event, (unsigned long long)tally->other_events, tally->other_event));
}

/* Text in a file gives the same again. A pipe is gone, and a perf.data needs binaries that may have changed. */
static uint64_t origin_of(const struct flame *flame, bool is_recording)
{
    struct stat file;
    bool is_unpacked = with_original_paths(flame->profile.memory, flame->files.input) != flame->files.input;
    if (!is_recording && !is_unpacked && !text_equal(flame->files.input, "-") && stat(flame->files.input, &file) == 0)
        return hash_mix(hash_mix(file.st_ino, (uint64_t)file.st_size), (uint64_t)modification_time(&file));
    const struct perf_stack_table *stacks = flame->profile.perf_stack;
    struct content_hasher content_hasher = {0};
    for (row_id row = 0; row < stacks->count; row++) {
        const char *stack = text_of(&flame->profile, stacks->stack[row]);
        content_hasher_add(&content_hasher, stack, strlen(stack) + 1);
        content_hasher_add(&content_hasher, &stacks->weight[row], sizeof stacks->weight[row]);
        content_hasher_add(&content_hasher, &stacks->decimals[row], sizeof stacks->decimals[row]);
    }
    return content_hasher_result(&content_hasher).content_hash;
}

static bool read_samples(struct flame *flame, struct error *error)
{
    struct perf_input input;
    if (!perf_input_open(&input, flame->profile.memory, flame->files.input, flame->perf, error))
        return false;
    struct perf_tally tally = fold_perf_text(&flame->profile, &input.text, flame->naming);
    bool is_whole = perf_input_close(&input, error);
    if (!tally.samples && tally.other_events)
        return error_set(error, "%s has no samples of %s; its first event is %s", flame->files.input,
                         flame->naming.event, tally.other_event);
    if (!tally.samples)
        return is_whole && error_set(error, "%s holds no perf samples or folded stacks", flame->files.input);
    if (!is_whole)
        warn(flame, error->text);
    warn_of_unread(flame, &tally);
    flame->origin = origin_of(flame, input.perf != 0);
    flame->is_partial = !is_whole || tally.has_damage || tally.lost;
    return true;
}

static bool write_file(const struct flame *flame, const char *path, file_writer *write, struct error *error)
{
    if (!path)
        return true;
    struct destination destination;
    bool written = destination_open(&destination, flame->profile.memory, path, error) &&
                   write(&flame->profile, &destination.sink, error);
    destination.origin = flame->origin;
    return destination_close(&destination, written, error);
}

static void print_table(const struct flame *flame)
{
    const struct hot_function_table *functions = flame->profile.hot_function;
    struct buffer text = {.memory = flame->profile.memory}, count = text;
    bool has_samples = functions->samples[0] != NO_INTEGER;
    printf("Functions with at least %g%% of the weight:\n\n  Percentage  %12s  Function\n", 100 * flame->hot.threshold,
           has_samples ? "Samples" : "Count");
    for (row_id row = 0; row < functions->count; row++) {
        if (!functions->is_hot[row])
            continue;
        text.length = 0;
        escape_terminal(&text, text_of(&flame->profile, functions->name[row]));
        count.length = 0;
        flame_add_weight(&count, (uint64_t)(has_samples ? functions->samples[row] : functions->weight[row]),
                         flame->profile.perf_stack->decimals[0]);
        printf("  %9.2f%%  %12s  %s\n", functions->percent[row], buffer_text(&count), buffer_text(&text));
    }
    text.length = 0;
    escape_terminal(&text, memory_printf(text.memory, "Wrote %s%s%s", flame->files.svg,
                                         flame->files.call_stacks ? " and " : "",
                                         flame->files.call_stacks ? flame->files.call_stacks : ""));
    printf("\n%s\n", buffer_text(&text));
}

static bool draw(struct flame *flame, struct error *error)
{
    if (!choose_flame_files(flame->profile.memory, &flame->files, error) || !read_config(flame, error) ||
        !read_samples(flame, error))
        return false;
    list_hot_functions(&flame->profile, &flame->hot);
    if (!write_file(flame, flame->files.svg, write_perf_flamegraph, error) ||
        !write_file(flame, flame->files.folded, write_perf_folded, error) ||
        !write_file(flame, flame->files.call_stacks, write_call_stacks, error))
        return false;
    bool stdout_is_taken = false;
    for (const char *const *path = (const char *[]){flame->files.svg, flame->files.folded, NULL}; *path; path++)
        stdout_is_taken |= is_standard_output(*path);
    if (!flame->quiet && !stdout_is_taken)
        print_table(flame);
    return true;
}

int run_flame(struct memory *memory, int count, char *const *words)
{
    static const enum table_id TABLES[] = {TABLE_perf_stack, TABLE_hot_function, TABLE_hot_stack};
    struct flame flame = {.perf = "perf", .hot = {DEFAULT_HOT_THRESHOLD, NULL}};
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
        failure(memory, error.text);
    json_decref(flame.perf_table);
    strings_destroy(flame.profile.strings);
    return !drawn ? EXIT_FAILED : flame.is_partial ? EXIT_PARTIAL : EXIT_COMPLETE;
}
