#include "export/diff_text.h"

#include "analyse/base/escape.h"
#include "analyse/base/json.h"

#include <math.h>

#define NAME_WIDTH 60
#define SHAPES_WIDTH 32
#define TYPES_WIDTH 16
/* A smaller change would be printed as 0. */
#define VISIBLE_MS 0.0005

struct diff_printer {
    FILE *out;
    struct buffer text;
    size_t most;
};

static double figure(const json_t *row, const char *key)
{
    return json_real_at(row, key, 0);
}

static void add_shortened(struct buffer *text, const char *name, size_t width)
{
    size_t start = text->length;
    escape_terminal(text, name);
    if (text->length - start <= width)
        return;
    while ((text->bytes[start + width] & 0xC0) == 0x80)
        width--;
    text->length = start + width;
    buffer_add_text(text, "...");
}

static const char *title_of(struct diff_printer *printer, const json_t *row)
{
    static const char *const PARTS[][2] = {
        {"peer_wait", "waiting for a peer"}, {"communication", "other communication"}, {"copy", "copies"}};
    const char *name = json_text_at(row, "name");
    for (size_t i = 0; !json_object_get(row, "base_calls") && i < COUNT_OF(PARTS); i++)
        name = text_equal(name, PARTS[i][0]) ? PARTS[i][1] : name;
    printer->text.length = 0;
    add_shortened(&printer->text, name, NAME_WIDTH);
    if (*json_text_at(row, "shapes")) {
        buffer_add_text(&printer->text, " [");
        add_shortened(&printer->text, json_text_at(row, "shapes"), SHAPES_WIDTH);
        buffer_add_text(&printer->text, "] ");
        add_shortened(&printer->text, json_text_at(row, "types"), TYPES_WIDTH);
    }
    return buffer_text(&printer->text);
}

static void print_row(struct diff_printer *printer, const json_t *row)
{
    const char *verdict = json_text_at(row, "verdict");
    double base_calls = figure(row, "base_calls"), new_calls = figure(row, "new_calls");
    if (json_is_null(json_object_get(row, "within_noise")))
        fprintf(printer->out, "%10.3f %7s %10.3f %7s", figure(row, "base_ms"), "-", figure(row, "new_ms"), "-");
    else
        fprintf(printer->out, "%10.3f %7.3f %10.3f %7.3f", figure(row, "base_ms"), figure(row, "base_spread_ms"),
                figure(row, "new_ms"), figure(row, "new_spread_ms"));
    fprintf(printer->out, " %+10.3f  %s", figure(row, "delta_ms"), title_of(printer, row));
    if (text_equal(verdict, "added") || text_equal(verdict, "removed"))
        fprintf(printer->out, " (%s)", verdict);
    else if (text_equal(verdict, "noise"))
        fputs(" (within noise)", printer->out);
    else if (base_calls != new_calls)
        fprintf(printer->out, " (calls: %g -> %g)", base_calls, new_calls);
    fputc('\n', printer->out);
}

static void print_sum(const struct diff_printer *printer, double ms, size_t count, const char *what)
{
    if (count)
        fprintf(printer->out, "%37s %+10.3f  %zu %s\n", "", ms, count, what);
}

static bool stands_out(const json_t *row)
{
    return !json_is_true(json_object_get(row, "within_noise")) && fabs(figure(row, "delta_ms")) >= VISIBLE_MS &&
           json_object_get(row, "base_ms");
}

/* With `shows_all`, also the rows that did not change. A list without a change is left out. */
static void print_list(struct diff_printer *printer, const json_t *rows, const char *heading, bool shows_all)
{
    size_t shown = 0, others = 0, quiet = 0;
    double of_others = 0, of_quiet = 0, remainder = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (!json_object_get(row, "base_ms")) {
            remainder = figure(row, "delta_ms");
        } else if (shows_all || (stands_out(row) && shown < printer->most)) {
            if (!shown++)
                fprintf(printer->out, "%s\n", heading);
            print_row(printer, row);
        } else {
            *(stands_out(row) ? &others : &quiet) += 1;
            *(stands_out(row) ? &of_others : &of_quiet) += figure(row, "delta_ms");
        }
    }
    if (!shown)
        return;
    print_sum(printer, of_others, others, "more; --top shows them");
    print_sum(printer, of_quiet, quiet, "unchanged or within noise");
    if (fabs(remainder) >= VISIBLE_MS)
        fprintf(printer->out, "%37s %+10.3f  remainder, as medians do not add up\n", "", remainder);
}

static void print_run(struct diff_printer *printer, const char *title, const json_t *run)
{
    size_t captures = json_array_size(json_object_get(run, "captures"));
    long long steps = json_integer_at(run, "steps", 0);
    printer->text.length = 0;
    escape_terminal(&printer->text, json_text_at(run, "path"));
    fprintf(printer->out, "%-5s %s: %zu capture%s, %lld step%s\n", title, buffer_text(&printer->text), captures,
            captures == 1 ? "" : "s", steps, steps == 1 ? "" : "s");
}

static void print_verdict(const struct diff_printer *printer, const json_t *step)
{
    double delta = figure(step, "delta_ms");
    const json_t *is_noise = json_object_get(step, "within_noise");
    fprintf(printer->out, "The median step went from %.3f ms to %.3f ms: %+.3f ms (%+.1f%%), %s.\n",
            figure(step, "base_ms"), figure(step, "new_ms"), delta, figure(step, "percent"),
            json_is_true(is_noise) ? "within noise"
            : delta > 0            ? "slower"
            : delta < 0            ? "faster"
                                   : "the same");
    if (json_is_null(is_noise))
        fputs("A run has only one step, so changes cannot be told from noise.\n", printer->out);
}

void print_diff(struct memory *memory, FILE *out, const json_t *result, size_t most)
{
    struct diff_printer printer = {out, {.memory = memory}, most};
    print_verdict(&printer, json_object_get(result, "step"));
    print_run(&printer, "Base:", json_object_get(result, "base"));
    print_run(&printer, "New:", json_object_get(result, "new"));
    fprintf(out, "\n%10s %7s %10s %7s %10s  (ms per step)\n", "base", "spread", "new", "spread", "change");
    print_row(&printer, json_object_get(result, "step"));
    print_list(&printer, json_object_get(result, "parts"), "The step by part", true);
    print_list(&printer, json_object_get(result, "kernels"), "Compute by kernel", false);
    print_list(&printer, json_object_get(result, "operators"), "Compute by operator", false);
    print_list(&printer, json_object_get(result, "shapes"), "Compute by kernel and input shapes", false);
    print_list(&printer, json_object_get(result, "host"), "Host time by operator, which overlaps the device's", false);
    buffer_free(&printer.text);
}
