#include "export/terminal/diff_text.h"

#include "analyse/base/escape.h"
#include "analyse/base/json.h"
#include "schemas/kernels.h"

#include <math.h>

#define NAME_WIDTH 60
#define SHAPES_WIDTH 32
#define TYPES_WIDTH 16
/* A smaller change would be printed as 0. */
#define VISIBLE_MS 0.0005
/* A pipe's share of the time is shown from this change on. */
#define VISIBLE_PIPE_CHANGE 0.03
#define MOST_DAMAGE_LINES 4

struct diff_printer {
    FILE *out;
    struct buffer text;
    size_t most;
    bool is_among_parts, is_across_platforms;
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
    static const char *const PARTS[][3] = {{"peer_wait", "waiting for a peer", ""},
                                           {"communication", "other communication", "communication, with its waits"},
                                           {"copy", "copies", "copies"}};
    const char *name = json_text_at(row, "name");
    for (size_t i = 0; printer->is_among_parts && i < COUNT_OF(PARTS); i++)
        name = text_equal(name, PARTS[i][0]) ? PARTS[i][1 + printer->is_across_platforms] : name;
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

/* A line below a kernel that both runs have. */
static void print_calls(const struct diff_printer *printer, const json_t *row)
{
    const json_t *base = json_object_get(row, "base_pipes"), *new = json_object_get(row, "new_pipes");
    if (!figure(row, "base_us_a_call") || !figure(row, "new_us_a_call"))
        return;
    fprintf(printer->out, "%52sa call: %.1f -> %.1f us", "", figure(row, "base_us_a_call"),
            figure(row, "new_us_a_call"));
    for (const struct enumerator *pipe = PIPES + 1; json_is_object(base) && json_is_object(new) && pipe->name; pipe++)
        if (fabs(figure(new, pipe->name) - figure(base, pipe->name)) >= VISIBLE_PIPE_CHANGE)
            fprintf(printer->out, ", %s %.0f%% -> %.0f%%", pipe->name, 100 * figure(base, pipe->name),
                    100 * figure(new, pipe->name));
    fputc('\n', printer->out);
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
    bool is_one_sided = text_equal(verdict, "added") || text_equal(verdict, "removed");
    if (is_one_sided && printer->is_across_platforms)
        fprintf(printer->out, " (only in the %s run)", text_equal(verdict, "added") ? "new" : "base");
    else if (is_one_sided)
        fprintf(printer->out, " (%s)", verdict);
    else if (text_equal(verdict, "noise"))
        fputs(" (within noise)", printer->out);
    else if (base_calls != new_calls)
        fprintf(printer->out, " (calls: %g -> %g)", base_calls, new_calls);
    fputc('\n', printer->out);
    if (json_object_get(row, "base_pipes"))
        print_calls(printer, row);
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

static const char *escaped(struct diff_printer *printer, const char *text)
{
    printer->text.length = 0;
    escape_terminal(&printer->text, text);
    return buffer_text(&printer->text);
}

static void print_damage(struct diff_printer *printer, const char *title, const json_t *run)
{
    const json_t *captures = json_object_get(run, "captures");
    size_t damaged = 0;
    for (size_t i = 0; i < json_array_size(captures); i++) {
        const json_t *capture = json_array_get(captures, i);
        const json_t *problem = json_array_get(json_object_get(capture, "problems"), 0);
        if (text_equal(json_text_at(capture, "status"), "complete") || damaged++ >= MOST_DAMAGE_LINES)
            continue;
        fprintf(printer->out, "The %s run is incomplete: ", title);
        if (*json_text_at(capture, "error") || !problem) {
            fprintf(printer->out, "%s\n", escaped(printer, json_text_at(capture, "error")));
            continue;
        }
        fprintf(printer->out, "%s has %s", escaped(printer, json_text_at(capture, "path")),
                json_text_at(problem, "meaning"));
        if (*json_text_at(problem, "file"))
            fprintf(printer->out, " (%s)", escaped(printer, json_text_at(problem, "file")));
        fputc('\n', printer->out);
    }
    if (damaged > MOST_DAMAGE_LINES)
        fprintf(printer->out, "So are %zu more of its captures.\n", damaged - MOST_DAMAGE_LINES);
}

/* What the figures do not cover. */
static void print_caveats(struct diff_printer *printer, const json_t *result)
{
    print_damage(printer, "base", json_object_get(result, "base"));
    print_damage(printer, "new", json_object_get(result, "new"));
    json_t *filters = json_object_get(result, "filters"), *value;
    const char *name;
    json_object_foreach(filters, name, value)
        fprintf(printer->out, "Only --%s %s is compared.\n", name, escaped(printer, json_string_value(value)));
    if (json_array_size(json_object_get(result, "unpaired")))
        fputs("Some ranks are not compared; the warnings name them.\n", printer->out);
}

static void print_run(struct diff_printer *printer, const char *title, const json_t *run)
{
    size_t captures = MAX(json_array_size(json_object_get(run, "ranks")), 1);
    long long steps = json_integer_at(run, "steps", 0);
    fprintf(printer->out, "%-5s %s", title, escaped(printer, json_text_at(run, "path")));
    if (!text_equal(json_text_at(run, "job"), "."))
        fprintf(printer->out, ", job %s", escaped(printer, json_text_at(run, "job")));
    fprintf(printer->out, ": %zu capture%s, %lld step%s", captures, captures == 1 ? "" : "s", steps,
            steps == 1 ? "" : "s");
    const json_t *settings = json_object_get(run, "settings");
    const char *device = json_text_at(settings, *json_text_at(settings, "chip") ? "chip" : "platform");
    if (printer->is_across_platforms && *device)
        fprintf(printer->out, ", on %s", escaped(printer, device));
    fputc('\n', printer->out);
}

static void print_change(const struct diff_printer *printer, const json_t *pair)
{
    const json_t *step = json_object_get(pair, "step");
    double delta = figure(step, "delta_ms");
    const char *class = json_text_at(pair, "class");
    long long least = json_integer_at(pair, "least_tokens", 0), most = json_integer_at(pair, "most_tokens", 0);
    bool is_plain = text_equal(class, "other") || text_equal(class, "train");
    fprintf(printer->out, "median %s%sstep", is_plain ? "" : class, is_plain ? "" : " ");
    if (least < most)
        fprintf(printer->out, " of %lld-%lld tokens", least, most);
    else if (least)
        fprintf(printer->out, " of %lld token%s", least, least == 1 ? "" : "s");
    fprintf(printer->out, " went from %.3f ms to %.3f ms: %+.3f ms (%+.1f%%), %s.\n", figure(step, "base_ms"),
            figure(step, "new_ms"), delta, figure(step, "percent"),
            json_is_true(json_object_get(step, "within_noise")) ? "within noise"
            : delta > 0                                         ? "slower"
            : delta < 0                                         ? "faster"
                                                                : "the same");
}

static const char *job_of(const json_t *pair)
{
    return json_text_at(json_object_get(pair, "base"), "job");
}

static void print_verdict(struct diff_printer *printer, const json_t *pair, bool names_job)
{
    const json_t *stage = json_object_get(pair, "stage");
    if (names_job)
        fprintf(printer->out, "Job %s", escaped(printer, job_of(pair)));
    if (json_is_integer(stage))
        fprintf(printer->out, "%s %lld", names_job ? ", stage" : "Stage", (long long)json_integer_value(stage));
    fputs(names_job || json_is_integer(stage) ? ": the " : "The ", printer->out);
    print_change(printer, pair);
}

static double mib_at(const json_t *object, const char *key)
{
    return (double)json_integer_at(object, key, 0) / MIB;
}

static void print_pair(struct diff_printer *printer, const json_t *pair)
{
    const json_t *step = json_object_get(pair, "step");
    bool is_across = printer->is_across_platforms = json_is_true(json_object_get(pair, "across_platforms"));
    const json_t *others = json_object_get(pair, "other_steps");
    for (size_t i = 0; i < json_array_size(others); i++) {
        const json_t *other = json_array_get(others, i);
        fprintf(printer->out, "In another class, over %lld and %lld steps, the ",
                (long long)json_integer_at(other, "base_steps", 0), (long long)json_integer_at(other, "new_steps", 0));
        print_change(printer, other);
    }
    const json_t *peaks = json_object_get(pair, "memory");
    if (json_is_object(peaks))
        fprintf(printer->out, "Peak memory went from %.1f MiB to %.1f MiB: %+.1f MiB (%+.1f%%).\n",
                mib_at(peaks, "base_bytes"), mib_at(peaks, "new_bytes"), mib_at(peaks, "delta_bytes"),
                figure(peaks, "percent"));
    if (is_across)
        fputs("A GPU and an NPU have no kernel in common, so work is matched by its class and by what the program "
              "called.\n",
              printer->out);
    if (json_is_null(json_object_get(step, "within_noise")))
        fputs("A run has only one step, so changes cannot be told from noise.\n", printer->out);
    print_run(printer, "Base:", json_object_get(pair, "base"));
    print_run(printer, "New:", json_object_get(pair, "new"));
    fprintf(printer->out, "\n%10s %7s %10s %7s %10s  (ms per step)\n", "base", "spread", "new", "spread", "change");
    print_row(printer, step);
    printer->is_among_parts = true;
    print_list(printer, json_object_get(pair, "parts"), "The step by part", true);
    printer->is_among_parts = false;
    print_list(printer, json_object_get(pair, "classes"), "The device's work by class", is_across);
    print_list(printer, json_object_get(pair, "kernels"), "Compute by kernel", false);
    print_list(printer, json_object_get(pair, "operators"), "Compute by operator", false);
    print_list(printer, json_object_get(pair, "modules"), "Compute by module, forward and backward", false);
    print_list(printer, json_object_get(pair, "shapes"), "Compute by kernel and input shapes", false);
    print_list(printer, json_object_get(pair, "host"), "Host time by operator, which overlaps the device's", false);
}

void print_diff(struct memory *memory, FILE *out, const json_t *result, size_t most)
{
    struct diff_printer printer = {out, {.memory = memory}, .most = most};
    const json_t *pairs = json_object_get(result, "pairs");
    size_t count = json_array_size(pairs);
    bool has_jobs = false;
    for (size_t i = 0; i < count; i++)
        has_jobs |= !text_equal(job_of(json_array_get(pairs, i)), job_of(result));
    print_caveats(&printer, result);
    if (count > 1 && !has_jobs)
        print_verdict(&printer, result, false);
    for (size_t i = 0; count > 1 && i < count; i++)
        print_verdict(&printer, json_array_get(pairs, i), has_jobs);
    for (size_t i = 0; i < count; i++) {
        fputs(count > 1 ? "\n" : "", out);
        print_verdict(&printer, json_array_get(pairs, i), has_jobs);
        print_pair(&printer, json_array_get(pairs, i));
    }
    buffer_free(&printer.text);
}
