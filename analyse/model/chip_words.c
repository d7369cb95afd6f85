#include "analyse/model/chip_words.h"

#include "analyse/base/text_span.h"

#include <stdlib.h>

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

/* Each precision has its own roof, so that of a step is a mean. */
static const char *name_roof_of_step(const struct profile *view)
{
    const struct step_account_table *steps = view->step_account;
    double ms = 0;
    for (row_id step = 0; step < steps->count; step++)
        ms += steps->total_ms[step] / steps->count;
    double tflops = *view->utilisation->flops / (1e9 * ms * *view->utilisation->hardware_share);
    bool differs = fabs(tflops / *view->roof->tflops - 1) > 0.01;
    return TEXT("%s%.0f TFLOP/s%s", *view->roof->tflops_from == ROOF_ASSUMED ? "an assumed " : "",
                differs ? tflops : *view->roof->tflops, differs ? ", the roof for its data types" : "");
}

const char *describe_utilisation(const struct profile *view, const char *whose)
{
    const struct utilisation_table *use = view->utilisation;
    if (!use->count || !view->roof->count || isnan(*use->hardware_share))
        return "";
    bool is_model = !isnan(*use->model_share), is_whole = *use->formula_share >= 0.995;
    double share = is_model ? *use->model_share : *use->hardware_share;
    const char *with_recomputation = *use->hardware_share > 1.1 * share
                                         ? TEXT(", or %s with recomputation", percent(view, *use->hardware_share))
                                         : "";
    return TEXT("%s%s is %s%s of %s%s (FLOPs are known for %s cube time).", is_model ? "MFU" : "Hardware utilisation",
                whose ? TEXT(" on %s", whose) : "", is_whole ? "" : "at least ", percent(view, share),
                name_roof_of_step(view), with_recomputation,
                is_whole ? "all" : TEXT("%.0f%% of", 100 * *use->formula_share));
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
    return isnan(memory)
               ? ""
               : TEXT("it moves %.0f GB/s, %s of the memory roof", uses->gb_per_s[row], percent(view, memory));
}

const char *name_bound(const struct profile *view, const struct kernel_use_table *uses, row_id row)
{
    enum pipe pipe = uses->pipe[row];
    const char *cause = uses->bound[row] == BOUND_COMPUTE                  ? "compute"
                        : uses->bound[row] == BOUND_MEMORY                 ? "memory"
                        : pipe == PIPE_SCALAR && uses->scalar[row] >= BUSY ? "the scalar pipe"
                        : moves_data(pipe)                                 ? "the latency of data movement"
                                                                           : "latency";
    return TEXT("%s%s", cause, describe_cores(view, uses, row));
}

/* The loads of a kernel that is bound by compute may be busier still, but they are not what it waits for. */
static enum pipe telling_pipe(const struct kernel_use_table *uses, row_id row)
{
    if (uses->bound[row] == BOUND_COMPUTE && (uses->mac[row] > 0 || uses->vec[row] > 0))
        return !(uses->vec[row] > 0) || uses->mac[row] > uses->vec[row] ? PIPE_MAC : PIPE_VEC;
    enum pipe pipe = MIN(uses->pipe[row], PIPE_COUNT - 1);
    return uses->bound[row] == BOUND_MEMORY && !moves_data(pipe) ? PIPE_NONE : pipe;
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
    enum pipe pipe = telling_pipe(uses, row);
    double ratio = pipe_ratio(uses, row, pipe);
    const char *rate = describe_rate(view, uses, row), *cause = name_bound(view, uses, row);
    if (uses->bound[row] == BOUND_UNKNOWN || (!pipe && !*rate))
        return "";
    if (!pipe)
        return TEXT("is bound by %s: %s", cause, rate);
    const char *busy =
        ratio >= BUSY || uses->bound[row] != BOUND_LATENCY
            ? TEXT("%s is busy %.1f%% of the time", PIPE_WORDS[pipe], 100 * ratio)
            : TEXT("no pipe is kept busy, and %s leads with %.0f%% of the time", PIPE_WORDS[pipe], 100 * ratio);
    const char *cube =
        pipe != PIPE_MAC && uses->mac[row] > 0 ? TEXT(" against %s for the cube", percent(view, uses->mac[row])) : "";
    return TEXT("is bound by %s: %s%s%s%s", cause, busy, cube, *rate ? "; " : "", rate);
}

const char *plain_kernel_name(const struct profile *view, const char *name)
{
    char *function = NULL;
    unsigned long length = starts_with(name, "_Z") && is_digit(name[2]) ? strtoul(name + 2, &function, 10) : 0;
    bool is_mangled = length && length <= strlen(function) && (function[length] & 0xC0) != 0x80;
    return is_mangled ? TEXT("%.*s", (int)length, function) : name;
}

const char *advise_on_leading_kernel(const struct profile *view)
{
    const struct leading_kernel_table *leader = view->leading_kernel;
    const char *remedy =
        *leader->bound == BOUND_COMPUTE ? "give it a narrower data type, or shapes that fill the cube's blocks of 16"
        : *leader->bound == BOUND_MEMORY
            ? "load each operand fewer times: take larger tiles, or fuse it with its neighbours"
        : *leader->pipe == PIPE_SCALAR
            ? "take larger tiles, and turn loops and index arithmetic over elements into vector instructions"
        : moves_data(*leader->pipe) ? "move data in larger pieces, and overlap that with compute by double buffering"
                                    : "give each call more work: batch the calls, or fuse it with its neighbours";
    return TEXT("In %s, %s%s. npuanalyse kernels --by shape has its calls.",
                plain_kernel_name(view, text_of(view, *leader->type)),
                *leader->leaves_cores ? "split the work into as many blocks as there are cores; then " : "", remedy);
}
