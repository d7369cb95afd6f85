#include "analyse/model/chip_words.h"

#define TEXT(...) text_of(view, strings_printf(view->strings, __VA_ARGS__))
/* From this share on, a pipe is what the kernel waits for. */
#define BUSY 0.8

double pipe_ratio(const struct kernel_use_table *uses, row_id row, enum pipe pipe)
{
    const double *const columns[PIPE_COUNT] = {NULL,       uses->mac,  uses->vec,  uses->scalar,
                                               uses->mte1, uses->mte2, uses->mte3, uses->fixpipe};
    return pipe && pipe < PIPE_COUNT ? columns[pipe][row] : NO_REAL;
}

static const char *percent(const struct profile *view, double share)
{
    return TEXT("%.*f%%", share < 0.001 ? 3 : share < 0.1, 100 * share);
}

static const char *origin_of(enum roof_source source)
{
    return source == ROOF_COUNTERS  ? " (from the counters)"
           : source == ROOF_ASSUMED ? " (assumed)"
           : source == ROOF_OPTION  ? " (as given)"
                                    : "";
}

static const char *describe_compute_roof(const struct profile *view)
{
    const struct roof_table *roof = view->roof;
    if (*roof->tflops_from == ROOF_UNKNOWN)
        return "The compute roof is not known; --peak-tflops gives it.";
    if (*roof->tflops_from == ROOF_OPTION)
        return TEXT("Compute roof: %.1f TFLOP/s%s, as given.", *roof->tflops,
                    has_trait(view, TRAIT_GPU) ? "" : " in 16 bits");
    return TEXT("Compute roof: %.1f TFLOP/s in 16 bits, for %u cube core%s%s at %.0f MHz%s%s.", *roof->tflops,
                *roof->cube_cores, *roof->cube_cores == 1 ? "" : "s",
                *roof->cores_from == *roof->mhz_from ? "" : origin_of(*roof->cores_from), *roof->mhz,
                origin_of(*roof->mhz_from), *roof->tflops_from == ROOF_ASSUMED ? "; --peak-tflops overrides it" : "");
}

const char *describe_roofs(const struct profile *view)
{
    const struct roof_table *roof = view->roof;
    if (!roof->count)
        return "";
    return TEXT("%s %s", describe_compute_roof(view),
                *roof->bandwidth_from == ROOF_UNKNOWN ? "The memory roof is not known; --peak-bandwidth gives it."
                : *roof->bandwidth_from == ROOF_OPTION
                    ? TEXT("Memory roof: %.0f GB/s, as given.", *roof->gb_per_s)
                    : TEXT("Memory roof: %.0f GB/s, assumed as for a %s; --peak-bandwidth overrides it.",
                           *roof->gb_per_s, text_of(view, *roof->like)));
}

const char *describe_utilisation(const struct profile *view)
{
    const struct utilisation_table *use = view->utilisation;
    if (!use->count || !view->roof->count || isnan(*use->hardware_share))
        return "";
    bool is_model = !isnan(*use->model_share), is_whole = *use->formula_share >= 0.995;
    double share = is_model ? *use->model_share : *use->hardware_share;
    return TEXT("%s is %s%s of %s roof%s, with FLOPs for %.0f%% of cube time.", is_model ? "MFU" : "Hardware utilisation",
                is_whole ? "" : "at least ", percent(view, share),
                *view->roof->tflops_from == ROOF_ASSUMED ? "an assumed" : "the",
                *use->hardware_share > 1.1 * share ? TEXT(" (%s with recomputation)", percent(view, *use->hardware_share))
                                                   : "",
                100 * *use->formula_share);
}

static const char *describe_cores(const struct profile *view, const struct kernel_use_table *uses, row_id row)
{
    double cores = round(uses->cores[row]), of = round(uses->device_cores[row]);
    if (isnan(cores))
        return "";
    if (isnan(of) || of == 1)
        return TEXT(", on %.0f core%s", cores, cores == 1 ? "" : "s");
    return cores < of ? TEXT(", on %.0f of %.0f cores", cores, of) : TEXT(", on all %.0f cores", of);
}

static const char *describe_rate(const struct profile *view, const struct kernel_use_table *uses, row_id row)
{
    double compute = uses->tflops[row] / uses->peak_tflops[row];
    double memory = view->roof->count ? uses->gb_per_s[row] / *view->roof->gb_per_s : NO_REAL;
    if (!isnan(compute) && (uses->bound[row] == BOUND_COMPUTE || !(memory > compute)))
        return TEXT("it reaches %.1f TFLOP/s, %s of the compute roof", uses->tflops[row], percent(view, compute));
    if (memory > 1)
        return TEXT("it moves %.0f GB/s, partly from the cache", uses->gb_per_s[row]);
    return isnan(memory) ? "" : TEXT("it moves %.0f GB/s, %s of the memory roof", uses->gb_per_s[row], percent(view, memory));
}

const char *describe_bound(const struct profile *view, const struct kernel_use_table *uses, row_id row)
{
    static const char *const PIPE_WORDS[PIPE_COUNT] = {"",
                                                       "the cube (mac)",
                                                       "the vector pipe",
                                                       "the scalar pipe",
                                                       "feeding the cube (mte1)",
                                                       "loading from memory (mte2)",
                                                       "storing to memory (mte3)",
                                                       "storing the cube's results (fixpipe)"};
    enum pipe pipe = MIN(uses->pipe[row], PIPE_COUNT - 1);
    double ratio = pipe_ratio(uses, row, pipe);
    const char *rate = describe_rate(view, uses, row), *cores = describe_cores(view, uses, row);
    const char *cause = uses->bound[row] == BOUND_COMPUTE         ? "compute"
                        : uses->bound[row] == BOUND_MEMORY        ? "memory"
                        : pipe == PIPE_SCALAR && ratio >= BUSY    ? "the scalar pipe"
                        : moves_data(pipe)                        ? "the latency of data movement"
                                                                  : "latency";
    if (uses->bound[row] == BOUND_UNKNOWN || (!pipe && !*rate))
        return "";
    if (!pipe)
        return TEXT("is bound by %s%s: %s", cause, cores, rate);
    const char *busy = ratio >= BUSY ? TEXT("%s is busy %.1f%% of the time", PIPE_WORDS[pipe], 100 * ratio)
                                     : TEXT("no pipe is kept busy, and %s leads with %.0f%% of the time",
                                            PIPE_WORDS[pipe], 100 * ratio);
    const char *cube = pipe != PIPE_MAC && uses->mac[row] > 0 ? TEXT(" against %s for the cube", percent(view, uses->mac[row])) : "";
    return TEXT("is bound by %s%s: %s%s%s%s", cause, cores, busy, cube, *rate ? "; " : "", rate);
}
