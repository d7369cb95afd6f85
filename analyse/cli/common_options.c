#include "analyse/cli/common_options.h"

#include "analyse/engine/resources.h"

#include <stdlib.h>
#include <strings.h>

#define MOST_THREADS_ASKED 4096
/* A roof outside these is in another unit. */
#define LOWEST_PEAK 0.1
#define HIGHEST_PEAK 1e5

bool parse_size(const char *text, size_t *bytes)
{
    char *unit;
    double size = strtod(text, &unit);
    const char *prefixes = "KMGT", *prefix = *unit ? strchr(prefixes, *unit & ~0x20) : NULL;
    if (unit == text || !(size > 0))
        return false;
    if (prefix && *prefix) {
        size *= (double)((uint64_t)1 << 10 * (prefix - prefixes + 1));
        unit += 1 + (unit[1] == 'i');
    }
    if ((*unit && strcasecmp(unit, "B") != 0) || size > (double)(SIZE_MAX / 4))
        return false;
    *bytes = (size_t)size;
    return true;
}

static bool parse_limits(struct memory *memory, const char *threads, const char *size, struct run_options *options,
                         struct error *error)
{
    uint64_t count = 0;
    if (threads && (!parse_unsigned(threads, strlen(threads), &count) || !count || count > MOST_THREADS_ASKED))
        return error_set(error, "-j takes a number from 1 to %d, not \"%s\"", MOST_THREADS_ASKED, threads);
    unsigned sharers = MAX(options->shard.on_host, 1);
    options->threads = threads ? (unsigned)count : share_of_cores(allowed_cores(memory, ""), sharers);
    if (size && (!parse_size(size, &options->memory) || options->memory < LEAST_MEMORY))
        return error_set(error, "--memory takes a size of at least %zuM, such as 2G, not \"%s\"", LEAST_MEMORY / MIB,
                         size);
    if (!size)
        options->memory = allowed_memory(memory, "") / sharers;
    options->memory = MAX(options->memory, LEAST_MEMORY);
    return true;
}

static bool parse_selection(struct memory *memory, const char *steps, const char *time, struct run_options *options,
                            struct error *error)
{
    if (steps && time)
        return error_set(error, "give --steps or --time, not both");
    if (steps && !ranges_parse(memory, steps, &options->steps))
        return error_set(error, "--steps takes numbers and ranges such as 3-5, not \"%s\"", steps);
    if (time && !stretch_parse(time, &options->time))
        return error_set(error, "--time takes a range of seconds such as 0.5-2, not \"%s\"", time);
    options->selection_text = time ? memory_printf(memory, "%s s", time) : steps ? steps : "";
    return true;
}

static bool parse_peak(const char *option, const char *text, const char *unit, double *peak, struct error *error)
{
    char *end = NULL;
    if (!text)
        return true;
    *peak = strtod(text, &end);
    return (!*end && *peak >= LOWEST_PEAK && *peak <= HIGHEST_PEAK) ||
           error_set(error, "%s takes a number of %s from %g to %.0f, not \"%s\"", option, unit, LOWEST_PEAK,
                     HIGHEST_PEAK, text);
}

bool apply_common_options(struct memory *memory, const struct common_options *typed, const char *folder,
                          struct run_options *run, struct error *error)
{
    if (!folder)
        return error_set(error, "name the folder, archive or file that holds the captures");
    if (typed->ranks && !ranges_parse(memory, typed->ranks, &run->ranks))
        return error_set(error, "--ranks takes numbers and ranges such as 0-7,12, not \"%s\"", typed->ranks);
    run->folder = folder;
    run->scratch = typed->scratch ? typed->scratch : scratch_folder();
    return parse_selection(memory, typed->steps, typed->time, run, error) &&
           parse_peak("--peak-tflops", typed->peak_tflops, "TFLOP/s", &run->peaks.tflops, error) &&
           parse_peak("--peak-bandwidth", typed->peak_bandwidth, "GB/s", &run->peaks.gb_per_s, error) &&
           parse_limits(memory, typed->threads, typed->memory, run, error);
}
