#include "analyse/diff/limits.h"

#include "analyse/base/json.h"
#include "analyse/base/text_span.h"

/* Either is 0 if it is not known. */
struct growth {
    double base, new;
};

static bool exceeds_limit(const struct diff_limit *limit, double base, double new)
{
    return new - base > (limit->is_percent ? limit->value / 100 * base : limit->value);
}

/* The name of an aclnn kernel ends with its type. */
static bool is_named(const char *name, const char *wanted, bool takes_part)
{
    if (takes_part)
        return strstr(name, wanted);
    return ends_with(name, wanted) &&
           (strlen(name) == strlen(wanted) || name[strlen(name) - strlen(wanted) - 1] == '_');
}

static double ms_a_call(const json_t *kernels, const char *wanted, bool takes_part, const char *calls_key,
                        const char *time_key)
{
    double calls = 0, us = 0;
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        const json_t *row = json_array_get(kernels, i);
        if (is_named(json_text_at(row, "name"), wanted, takes_part)) {
            calls += json_real_at(row, calls_key, 0);
            us += json_real_at(row, calls_key, 0) * json_real_at(row, time_key, 0);
        }
    }
    return calls > 0 ? us / calls / 1e3 : 0;
}

/* A whole name or type goes first, so that Add does not take in AddRmsNorm. */
static struct growth growth_of_kernel(const json_t *kernels, const char *wanted)
{
    struct growth growth = {0, 0};
    for (int takes_part = 0; takes_part < 2 && !growth.base && !growth.new; takes_part++)
        growth = (struct growth){ms_a_call(kernels, wanted, takes_part, "base_calls", "base_us_a_call"),
                                 ms_a_call(kernels, wanted, takes_part, "new_calls", "new_us_a_call")};
    return growth;
}

static struct growth growth_in(const json_t *pair, const struct diff_limit *limit)
{
    const json_t *peaks = json_object_get(pair, "memory");
    if (limit->kind == LIMIT_KERNEL)
        return growth_of_kernel(json_object_get(pair, "kernels"), limit->kernel);
    return (struct growth){(double)json_integer_at(peaks, "base_bytes", 0),
                           (double)json_integer_at(peaks, "new_bytes", 0)};
}

static const char *word_failure(struct memory *memory, const struct diff_limit *limit, struct growth growth)
{
    if (limit->kind == LIMIT_KERNEL)
        return memory_printf(memory, "a call of %s grew from %.3f us to %.3f us, by more than --fail-kernel %s",
                             limit->kernel, 1e3 * growth.base, 1e3 * growth.new, limit->text);
    return memory_printf(memory, "peak memory grew from %.1f MiB to %.1f MiB, by more than --fail-memory %s",
                         growth.base / MIB, growth.new / MIB, limit->text);
}

bool apply_limit(struct memory *memory, const struct diff_limit *limit, json_t *pairs, json_t *failures,
                 struct error *error)
{
    bool is_judged = false;
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        json_t *pair = json_array_get(pairs, i);
        struct growth growth = growth_in(pair, limit);
        if (!growth.base || !growth.new)
            continue;
        is_judged = true;
        if (exceeds_limit(limit, growth.base, growth.new)) {
            json_object_set_new(pair, "failed", json_true());
            json_array_append_new(failures, json_of_bytes(memory, word_failure(memory, limit, growth)));
        }
    }
    if (!is_judged && limit->kind == LIMIT_KERNEL)
        return error_set(error, "--fail-kernel %s: the runs do not both have such a kernel in most of their steps",
                         limit->text);
    return is_judged ||
           error_set(error, "--fail-memory needs the allocations of both runs; collect with profile_memory");
}
