#include "export/json/kernels_json.h"

#include "analyse/base/json.h"
#include "analyse/model/chip_words.h"
#include "analyse/model/job.h"
#include "schemas/accounting.h"

static json_t *real_or_null(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *rounded(double value, int decimals)
{
    return real_or_null(round_to(value, decimals));
}

static const char *name_or_null(const struct enumerator *names, unsigned value)
{
    return value ? enumerator_name(names, value) : NULL;
}

static const char *text_or_null(const char *text)
{
    return *text ? text : NULL;
}

static json_t *count_or_null(uint32_t count)
{
    return count ? json_integer(count) : json_null();
}

static json_t *identify(const struct profile *view)
{
    int64_t rank = view->facts->rank;
    return json_pack("{so sI}", "rank", rank == NO_RANK ? json_null() : json_integer(rank), "device",
                     (json_int_t)view->account->device[0]);
}

static json_t *describe_pipes(const struct kernel_use_table *uses, row_id row)
{
    json_t *pipes = uses->pipe[row] ? json_object() : json_null();
    for (enum pipe pipe = PIPE_MAC; uses->pipe[row] && pipe < PIPE_COUNT; pipe++)
        json_object_set_new(pipes, PIPES[pipe].name, rounded(pipe_ratio(uses, row, pipe), 4));
    return pipes;
}

static json_t *describe_row(const struct profile *view, const struct kernel_use_table *uses, row_id row, size_t entry)
{
    json_t *object = identify(view);
    json_absorb(
        object,
        json_pack("{sI ss ss? sI so so so so so so so}", "entry", (json_int_t)entry, "name",
                  text_of(view, uses->name[row]), "shapes", text_or_null(text_of(view, uses->shapes[row])), "calls",
                  (json_int_t)uses->calls[row], "total_ms", real_or_null(uses->total_ms[row]), "ms_a_step",
                  real_or_null(view->account->has_marks[0] && view->step_account->count ? uses->ms[row] : NO_REAL),
                  "us_a_call", rounded(1e3 * uses->total_ms[row] / (double)uses->calls[row], 3), "forward_ms",
                  real_or_null(uses->forward_ms[row]), "backward_ms", real_or_null(uses->backward_ms[row]),
                  "recomputation_ms", real_or_null(uses->recomputation_ms[row]), "optimizer_ms",
                  real_or_null(uses->optimizer_ms[row])));
    json_absorb(object, json_pack("{so sb so so so so so}", "flops", rounded(uses->flops[row], 0), "flops_estimated",
                                  uses->is_estimate[row], "bytes", rounded(uses->bytes[row], 0), "tflops",
                                  rounded(uses->tflops[row], 4), "compute_roof_share",
                                  rounded(uses->tflops[row] / uses->peak_tflops[row], 4), "gb_per_s",
                                  rounded(uses->gb_per_s[row], 2), "memory_roof_share",
                                  rounded(uses->gb_per_s[row] / *view->roof->gb_per_s, 4)));
    json_absorb(object, json_pack("{ss? ss? so so so}", "bound", name_or_null(BOUNDS, uses->bound[row]), "busiest_pipe",
                                  name_or_null(PIPES, uses->pipe[row]), "pipes", describe_pipes(uses, row), "cores",
                                  rounded(uses->cores[row], 2), "device_cores", rounded(uses->device_cores[row], 2)));
    return object;
}

static json_t *describe_roof(const struct profile *view)
{
    const struct roof_table *roof = view->roof;
    return json_pack("{so so so so ss? so ss? ss}", "cube_cores", count_or_null(*roof->cube_cores), "vector_cores",
                     count_or_null(*roof->vector_cores), "mhz", real_or_null(*roof->mhz), "tflops",
                     rounded(*roof->tflops, 3), "tflops_from", name_or_null(ROOF_SOURCES, *roof->tflops_from),
                     "gb_per_s", real_or_null(*roof->gb_per_s), "gb_per_s_from",
                     name_or_null(ROOF_SOURCES, *roof->bandwidth_from), "text", describe_roofs(view));
}

static json_t *describe_use(const struct profile *view)
{
    const struct utilisation_table *use = view->utilisation;
    if (!use->count)
        return json_null();
    return json_pack("{so so so so ss?}", "flops_a_step", rounded(*use->flops, 0), "mfu", rounded(*use->model_share, 6),
                     "hardware", rounded(*use->hardware_share, 6), "formula_share", rounded(*use->formula_share, 4),
                     "text", text_or_null(describe_utilisation(view, NULL)));
}

void add_chip_use(json_t *object, const struct profile *view)
{
    json_object_set_new(object, "roofs", view->roof->count ? describe_roof(view) : json_null());
    json_object_set_new(object, "utilisation", describe_use(view));
}

static bool has_inferred_phases(const struct profile *view)
{
    return view->task_origin->count && memchr(view->task_origin->is_inferred, true, view->task_origin->count);
}

static const char *describe_longest(const struct profile *view, const struct kernel_use_table *uses)
{
    const char *bound = uses->communicates[0] ? "has a collective inside, so its time includes any wait for other ranks"
                                              : describe_bound(view, uses, 0);
    if (!*bound || uses->grouping[0] > BY_SHAPE)
        return NULL;
    return text_of(view,
                   strings_printf(view->strings, "%s%s %s.", plain_kernel_name(view, text_of(view, uses->name[0])),
                                  uses->shapes[0] == NO_STRING ? "" : " of the first row's shapes", bound));
}

void list_kernels(const struct profile *view, const struct kernel_use_table *uses, size_t capture, json_t *devices,
                  json_t *rows)
{
    double total = 0, calls = 0;
    for (row_id row = 0; row < uses->count; row++) {
        total += uses->total_ms[row];
        calls += (double)uses->calls[row];
        json_array_append_new(rows, describe_row(view, uses, row, json_array_size(devices)));
    }
    bool has_steps = view->account->has_marks[0] && view->step_account->count;
    json_t *device = identify(view);
    json_absorb(device,
                json_pack("{sI sI so so ss? sb sb ss?}", "capture", (json_int_t)capture, "calls",
                          (json_int_t)MIN(calls, 0x1p62), "total_ms", rounded(total, 6), "steps",
                          count_or_null(has_steps ? view->step_account->count : 0), "class",
                          has_steps ? name_or_null(STEP_CLASSES, view->step_account->class[0]) : NULL,
                          "phases_inferred", has_inferred_phases(view), "only_totals",
                          (view->account->gaps[0] & GAP_TIMELINE) != 0, "longest_row", describe_longest(view, uses)));
    add_chip_use(device, view);
    json_array_append_new(devices, device);
}
