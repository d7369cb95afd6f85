#include "export/terminal/kernels_text.h"

#include "analyse/base/escape.h"
#include "analyse/base/json.h"
#include "export/terminal/figures.h"
#include "export/terminal/findings_text.h"
#include "schemas/accounting.h"
#include "schemas/kernels.h"

#include <inttypes.h>
#include <math.h>

#define MOST_DEVICES_LISTED 8

struct sheet {
    struct memory *memory;
    FILE *out;
    const json_t *device;
    enum grouping grouping;
    bool has_steps, has_phases, has_recomputation, has_rates, has_pipes, has_cores; /* which columns there are */
    bool has_estimates, has_cache_hits;                                             /* which marks are shown */
};

static bool has(const json_t *object, const char *key)
{
    return json_object_get(object, key) && !json_is_null(json_object_get(object, key));
}

static const char *name_device(struct memory *memory, const json_t *devices, size_t index)
{
    const json_t *device = json_array_get(devices, index);
    int64_t capture = json_integer_at(device, "capture", 0);
    bool shares_capture = json_integer_at(json_array_get(devices, index - 1), "capture", -1) == capture ||
                          json_integer_at(json_array_get(devices, index + 1), "capture", -1) == capture;
    bool has_rank = has(device, "rank");
    return memory_printf(
        memory, "%s %" PRId64 "%s", has_rank ? "rank" : "capture",
        has_rank ? json_integer_at(device, "rank", 0) : capture,
        shares_capture ? memory_printf(memory, ", device %" PRId64, json_integer_at(device, "device", 0)) : "");
}

static void print_heading(const struct sheet *sheet)
{
    FILE *out = sheet->out;
    fprintf(out, "\n%11s%6s%s%8s%11s", "total ms", "share", sheet->has_steps ? "  ms a step" : "", "calls",
            "us a call");
    if (sheet->has_phases)
        fprintf(out, "%11s%11s%s", "forward", "backward", sheet->has_recomputation ? " recomputed" : "");
    if (sheet->has_rates)
        fprintf(out, "%9s%6s%7s%6s", "TFLOP/s", "roof", "GB/s", "roof");
    if (sheet->has_pipes)
        fprintf(out, "  %-12s", "busiest pipe");
    if (sheet->has_cores)
        fprintf(out, "%7s", "cores");
    fprintf(out, "%s  %s\n", sheet->grouping <= BY_SHAPE && (sheet->has_rates || sheet->has_pipes) ? "  bound  " : "",
            sheet->grouping == BY_SHAPE ? "type and shapes" : GROUPINGS[sheet->grouping].name);
}

static void print_rates(struct sheet *sheet, const json_t *row)
{
    FILE *out = sheet->out;
    bool is_estimate = json_is_true(json_object_get(row, "flops_estimated"));
    double compute = json_real_at(row, "compute_roof_share", NAN), memory = json_real_at(row, "memory_roof_share", NAN);
    const char *rate = memory_printf(sheet->memory, "%s%.1f", is_estimate ? "~" : "", json_real_at(row, "tflops", 0));
    fprintf(out, " %8s %5s", has(row, "tflops") ? rate : "-",
            isnan(compute) ? "-" : memory_printf(sheet->memory, "%.0f%%", 100 * compute));
    print_figure(out, 7, 0, row, "gb_per_s");
    fprintf(out, " %5s",
            isnan(memory) ? "-"
            : memory > 1  ? "cache"
                          : memory_printf(sheet->memory, "%.0f%%", 100 * memory));
    sheet->has_estimates |= is_estimate;
    sheet->has_cache_hits |= memory > 1;
}

static void print_row(struct sheet *sheet, const json_t *row)
{
    FILE *out = sheet->out;
    double total = json_real_at(sheet->device, "total_ms", 0);
    print_figure(out, 11, 3, row, "total_ms");
    fprintf(out, " %4.0f%%", total > 0 ? 100 * json_real_at(row, "total_ms", 0) / total : 0);
    if (sheet->has_steps)
        print_figure(out, 11, 3, row, "ms_a_step");
    print_figure(out, 8, 0, row, "calls");
    print_figure(out, 11, 1, row, "us_a_call");
    static const char *const PHASE_KEYS[] = {"forward_ms", "backward_ms", "recomputation_ms"};
    for (size_t i = 0; sheet->has_phases && i < 2U + sheet->has_recomputation; i++)
        print_figure(out, 11, 3, row, PHASE_KEYS[i]);
    if (sheet->has_rates)
        print_rates(sheet, row);
    const char *pipe = json_text_at(row, "busiest_pipe");
    if (sheet->has_pipes && *pipe)
        fprintf(out, "  %-7s %3.0f%%", pipe, 100 * json_real_at(json_object_get(row, "pipes"), pipe, 0));
    else if (sheet->has_pipes)
        fprintf(out, "  %-12s", "-");
    if (sheet->has_cores && has(row, "device_cores"))
        fprintf(out, " %3.0f/%-2.0f", json_real_at(row, "cores", 0), json_real_at(row, "device_cores", 0));
    else if (sheet->has_cores)
        print_figure(out, 7, 0, row, "cores");
    if (sheet->grouping <= BY_SHAPE && (sheet->has_rates || sheet->has_pipes))
        fprintf(out, "  %-7s", has(row, "bound") ? json_text_at(row, "bound") : "-");
    struct buffer name = {.memory = sheet->memory};
    escape_terminal(&name, json_text_at(row, "name"));
    buffer_add_text(&name, has(row, "shapes") ? " " : "");
    escape_terminal(&name, json_text_at(row, "shapes"));
    fprintf(out, "  %s\n", buffer_text(&name));
    buffer_free(&name);
}

static void print_rows(struct sheet *sheet, const json_t *rows, size_t most_rows)
{
    static const char *const SUMS[] = {"total_ms",   "ms_a_step",   "calls",
                                       "forward_ms", "backward_ms", "recomputation_ms"};
    size_t count = json_array_size(rows), shown = count > most_rows + 1 ? most_rows : count;
    print_heading(sheet);
    for (size_t i = 0; i < shown; i++)
        print_row(sheet, json_array_get(rows, i));
    if (shown == count)
        return;
    json_t *rest =
        json_pack("{ss}", "name", memory_printf(sheet->memory, "%zu others, which --top shows", count - shown));
    for (size_t key = 0; key < COUNT_OF(SUMS); key++) {
        double sum = 0;
        for (size_t i = shown; i < count; i++)
            sum += json_real_at(json_array_get(rows, i), SUMS[key], 0);
        json_object_set_new(rest, SUMS[key], json_real(sum));
    }
    print_row(sheet, rest);
    json_decref(rest);
}

static void print_note(const struct sheet *sheet, bool applies, const char *note)
{
    if (applies && *note)
        print_wrapped(sheet->memory, sheet->out, "", note);
}

static void print_notes(const struct sheet *sheet, const json_t *rows)
{
    const json_t *device = sheet->device;
    const char *first = json_text_at(json_array_get(rows, 0), "name");
    bool is_alone = json_array_size(rows) == 1, has_totals = json_is_true(json_object_get(device, "only_totals"));
    fputc('\n', sheet->out);
    print_note(sheet, true, json_text_at(device, "longest_row"));
    print_note(sheet, true, json_text_at(json_object_get(device, "utilisation"), "text"));
    print_note(sheet, sheet->has_rates, json_text_at(json_object_get(device, "roofs"), "text"));
    print_note(sheet, sheet->has_rates && sheet->grouping > BY_SHAPE,
               "A rate is over the time of those kernels whose FLOPs or bytes are known, and not of the whole row.");
    print_note(sheet, sheet->has_estimates,
               "~ marks an estimate: the shapes do not tell a mask's pattern, padding, or how many rows are in use.");
    print_note(sheet, sheet->has_cache_hits, "A rate above the memory roof comes partly from the cache.");
    print_note(sheet, sheet->grouping >= BY_PHASE && json_is_true(json_object_get(device, "phases_inferred")),
               "There are no operators, so phases are inferred from the order of the kernels, and recomputation counts "
               "as forward.");
    print_note(sheet, has_totals,
               "These are the totals that the export states. Shapes, pipes and phases need a whole kernel_details.csv "
               "or op_summary, with its times intact.");
    if (has_totals)
        return;
    print_note(sheet, is_alone && text_equal(first, NO_MODULE),
               "No kernel has a module: those need the operators, recorded with with_stack or with_modules.");
    print_note(sheet, is_alone && sheet->grouping == BY_LAYER && !starts_with(first, "layer"),
               "Neither the modules nor the kernels repeat as layers do.");
    print_note(sheet, sheet->grouping <= BY_SHAPE && !sheet->has_rates,
               "FLOPs and bytes need shapes: collect at level 1, or with record_shapes.");
    print_note(sheet, sheet->grouping <= BY_SHAPE && sheet->has_cores && !sheet->has_pipes,
               "Pipes need the counters of aic_metrics=PipeUtilization.");
}

static void print_devices(const struct sheet *sheet, const json_t *devices, size_t longest)
{
    size_t count = json_array_size(devices);
    struct buffer text = {.memory = sheet->memory};
    for (size_t i = 0; i < MIN(count, MOST_DEVICES_LISTED); i++)
        buffer_add_text(&text,
                        memory_printf(sheet->memory, "%s%s %.1f", i ? "; " : "", name_device(sheet->memory, devices, i),
                                      json_real_at(json_array_get(devices, i), "total_ms", 0)));
    buffer_add_text(&text, memory_printf(sheet->memory, "%s. The table is of %s, the longest; %s--json has all.",
                                         count > MOST_DEVICES_LISTED ? "; and more" : "",
                                         name_device(sheet->memory, devices, longest),
                                         has(json_array_get(devices, 0), "rank") ? "--ranks chooses, and " : ""));
    print_wrapped(sheet->memory, sheet->out, "Kernel time in ms: ", buffer_text(&text));
    buffer_free(&text);
}

static void print_lead(const struct sheet *sheet)
{
    int64_t calls = json_integer_at(sheet->device, "calls", 0), steps = json_integer_at(sheet->device, "steps", 0);
    const char *class = json_text_at(sheet->device, "class");
    fprintf(sheet->out, "%" PRId64 " kernel%s %.3f ms in all, without collectives.", calls,
            calls == 1 ? " takes" : "s take", json_real_at(sheet->device, "total_ms", 0));
    if (steps)
        fprintf(sheet->out, " A step is the mean of %" PRId64 " whole %s%sstep%s.", steps, class, *class ? " " : "",
                steps == 1 ? "" : "s");
    fputc('\n', sheet->out);
}

void print_kernel_table(struct memory *memory, FILE *out, const json_t *answer, size_t most_rows)
{
    const json_t *devices = json_object_get(answer, "devices"), *all_rows = json_object_get(answer, "rows");
    if (!json_array_size(devices)) {
        fprintf(out, "%s\n", json_text_at(answer, "note"));
        return;
    }
    size_t longest = 0;
    for (size_t i = 0; i < json_array_size(devices); i++)
        if (json_real_at(json_array_get(devices, i), "total_ms", 0) >
            json_real_at(json_array_get(devices, longest), "total_ms", 0))
            longest = i;
    struct sheet sheet = {memory, out, json_array_get(devices, longest),
                          .grouping = enumerator_value(GROUPINGS, json_text_at(answer, "by"), BY_TYPE)};
    bool is_of_model = sheet.grouping == BY_MODULE || sheet.grouping == BY_LAYER;
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(all_rows); i++) {
        json_t *row = json_array_get(all_rows, i);
        if (json_integer_at(row, "entry", -1) != (int64_t)longest)
            continue;
        json_array_append(rows, row);
        sheet.has_steps |= has(row, "ms_a_step");
        sheet.has_phases |= is_of_model && json_real_at(row, "backward_ms", 0) > 0;
        sheet.has_recomputation |= json_real_at(row, "recomputation_ms", 0) > 0;
        sheet.has_rates |= has(row, "tflops") || has(row, "gb_per_s");
        sheet.has_pipes |= sheet.grouping <= BY_SHAPE && has(row, "busiest_pipe");
        sheet.has_cores |= sheet.grouping <= BY_SHAPE && has(row, "cores");
    }
    if (json_array_size(devices) > 1)
        print_devices(&sheet, devices, longest);
    print_lead(&sheet);
    print_rows(&sheet, rows, most_rows);
    print_notes(&sheet, rows);
    print_note(&sheet, has(answer, "note"), json_text_at(answer, "note"));
    json_decref(rows);
}
