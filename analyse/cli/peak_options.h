/* The options that override a device's roofs, for the main command and the verb kernels. */
#ifndef CLI_PEAK_OPTIONS_H
#define CLI_PEAK_OPTIONS_H

#include "analyse/cli/arguments.h"
#include "analyse/engine/run_options.h"

/* As they were typed; NULL if they were not. */
struct peak_options {
    const char *tflops, *bandwidth;
};

/* clang-format off */
#define PEAK_OPTIONS(peaks) \
    {"peak-tflops", .value = &(peaks).tflops}, {"peak_tflops", .value = &(peaks).tflops}, \
    {"peak-bandwidth", .value = &(peaks).bandwidth}, {"peak_bandwidth", .value = &(peaks).bandwidth}
/* clang-format on */

#define PEAK_HELP                                                                                       \
    "  --peak-tflops 354  one device's compute roof in 16 bits (default: from its cores and clock)\n" \
    "  --peak-bandwidth 1600GB/s\n"                                                                    \
    "                     its memory roof, in GB/s or TB/s (default: assumed for the chip)\n"

bool apply_peak_options(const struct peak_options *typed, struct run_options *run, struct error *error);

#endif
