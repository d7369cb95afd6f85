#include "analyse/cli/peak_options.h"

#include <stdlib.h>
#include <strings.h>

#define HIGHEST_PEAK 1e6
/* In GB/s. A bare number below it is meant as TB/s. */
#define LOWEST_BANDWIDTH 10

static bool is_unit(const char *text, const char *unit)
{
    return *text && !strncasecmp(text, unit, strlen(text));
}

bool apply_peak_options(const struct peak_options *typed, struct run_options *run, struct error *error)
{
    char *unit;
    if (typed->tflops) {
        run->peaks.tflops = strtod(typed->tflops, &unit);
        if (*unit || !(run->peaks.tflops >= 1 / HIGHEST_PEAK && run->peaks.tflops < HIGHEST_PEAK))
            return error_set(error, "--peak-tflops takes a number of TFLOP/s, such as 354, not \"%s\"", typed->tflops);
    }
    if (typed->bandwidth) {
        double rate = strtod(typed->bandwidth, &unit);
        unit += *unit == ' ';
        bool is_tera = is_unit(unit, "TB/s") || (!*unit && rate < LOWEST_BANDWIDTH);
        run->peaks.gb_per_s = is_tera ? 1000 * rate : rate;
        if ((*unit && !is_tera && !is_unit(unit, "GB/s")) || !(run->peaks.gb_per_s >= 1 && run->peaks.gb_per_s < HIGHEST_PEAK))
            return error_set(error, "--peak-bandwidth takes a rate such as 1600GB/s or 1.6TB/s, not \"%s\"",
                             typed->bandwidth);
    }
    return true;
}
