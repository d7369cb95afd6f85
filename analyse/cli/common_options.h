/* The options that the main command and the verbs share, so that they have the same defaults and messages. */
#ifndef CLI_COMMON_OPTIONS_H
#define CLI_COMMON_OPTIONS_H

#include "analyse/cli/arguments.h"
#include "analyse/engine/run_options.h"

/* As they were typed; NULL if they were not. */
struct common_options {
    const char *ranks, *steps, *time, *threads, *memory, *scratch, *peak_tflops, *peak_bandwidth;
    bool json, help;
};

/* clang-format off */
#define COMMON_OPTIONS(common) \
    {"ranks", .value = &(common).ranks}, {"steps", .value = &(common).steps}, {"time", .value = &(common).time}, \
    {"jobs", 'j', .value = &(common).threads}, {"memory", .value = &(common).memory}, \
    {"scratch", .value = &(common).scratch}, {"json", .flag = &(common).json}, {"help", 'h', .flag = &(common).help}
/* For the commands that hold kernels against the roofs. */
#define PEAK_OPTIONS(common) \
    {"peak-tflops", .value = &(common).peak_tflops}, {"peak_tflops", .value = &(common).peak_tflops}, \
    {"peak-bandwidth", .value = &(common).peak_bandwidth}, {"peak_bandwidth", .value = &(common).peak_bandwidth}
/* clang-format on */

#define PEAK_HELP                                                                                             \
    "  --peak-tflops 350  a device's compute roof in 16 bits, in TFLOP/s (default: by its cores and clock)\n" \
    "  --peak-bandwidth 1600\n"                                                                               \
    "                     a device's memory roof, in GB/s (default: that of the chips with those cores)\n"

#define COMMON_HELP                                                                                    \
    "  --ranks 0-7,12     only these ranks\n"                                                          \
    "  --steps 3-5        only these profiler steps\n"                                                 \
    "  --time 0.5-2       only these seconds after each capture's start; either end may be left out\n" \
    "  -j N, --memory 2G, --scratch FOLDER\n"                                                          \
    "                     as for npuanalyse DIR\n"                                                     \
    "  --json             print the result as JSON\n"

/* Sets the folder, filters, roofs and limits. The default limits are a share of the host's, if `run` has a shard. */
bool apply_common_options(struct memory *memory, const struct common_options *typed, const char *folder,
                          struct run_options *run, struct error *error);

/* Reads sizes such as 96M, 1.5G or 2GiB, in powers of 1024. */
bool parse_size(const char *text, size_t *bytes);

#endif
