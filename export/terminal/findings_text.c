#include "export/terminal/findings_text.h"

#include "analyse/base/escape.h"
#include "analyse/base/json.h"
#include "schemas/accounting.h"

#include <math.h>

#define LINE_WIDTH 100
#define INDENT "   "
#define LISTED_FINDINGS 3
#define LISTED_JOBS 6
#define LISTED_ROWS 5
#define NAME_WIDTH 64

void print_indented(struct memory *memory, FILE *out, const char *lead, const char *indent, const char *text)
{
    struct buffer shown = {.memory = memory};
    escape_terminal(&shown, lead);
    escape_terminal(&shown, text);
    const char *rest = buffer_text(&shown);
    for (size_t room = LINE_WIDTH; strlen(rest) > room; room = LINE_WIDTH - strlen(indent)) {
        const char *space = memrchr(rest, ' ', room + 1);
        space = space ? space : strchr(rest, ' ');
        if (!space)
            break;
        fprintf(out, "%.*s\n%s", (int)(space - rest), rest, indent);
        rest = space + 1;
    }
    fprintf(out, "%s\n", rest);
    buffer_free(&shown);
}

void print_wrapped(struct memory *memory, FILE *out, const char *lead, const char *text)
{
    print_indented(memory, out, lead, INDENT, text);
}

static void print_list(struct memory *memory, FILE *out, const char *lead, const json_t *list, const char *separator)
{
    struct buffer text = {.memory = memory};
    for (size_t i = 0; i < json_array_size(list); i++) {
        buffer_add_text(&text, i ? separator : "");
        buffer_add_text(&text, json_string_value(json_array_get(list, i)));
    }
    if (text.length)
        print_wrapped(memory, out, lead, buffer_text(&text));
    buffer_free(&text);
}

static const char *unit_of(const json_t *answer)
{
    return json_is_true(json_object_get(answer, "step_marks")) ? "ms a step" : "ms";
}

/* So that the parts of a short step are not all 0. */
static int decimals_for(const json_t *rank)
{
    double total = json_real_at(rank, "total_ms", 0);
    return total >= 100 ? 1 : total >= 10 ? 2 : 3;
}

static double time_in_kernels(const json_t *rank)
{
    return json_real_at(json_object_get(rank, "all_kernels"), "ms", 0);
}

static bool has_parts(const json_t *rank)
{
    return json_is_number(json_object_get(rank, "compute_ms"));
}

static void print_share(FILE *out, const json_t *rank, double ms, int share_width, int decimals)
{
    double total = json_real_at(rank, "total_ms", time_in_kernels(rank));
    fprintf(out, "%12.*f %*.0f%%", decimals, ms, share_width - 1, total > 0 ? 100 * ms / total : 0);
}

static bool has_device(const json_t *rank)
{
    return json_is_integer(json_object_get(rank, "device"));
}

static void print_breakdown(FILE *out, const json_t *answer, int decimals)
{
    const json_t *ranks = json_object_get(answer, "ranks");
    size_t count = json_array_size(ranks);
    fprintf(out, "\n  %-*s", count > 1 ? 20 : 0, unit_of(answer));
    for (size_t i = 0; count > 1 && i < count; i++)
        fprintf(out, " %16s", json_text_at(json_array_get(ranks, i), "name"));
    for (unsigned part = 0; part < PART_COUNT; part++) {
        bool is_present = false;
        for (size_t i = 0; i < count; i++)
            is_present |= json_real_at(json_array_get(ranks, i), PART_KEYS[part], 0) > 0;
        if (is_present)
            fprintf(out, "\n  %-20s", STEP_PARTS[part].name);
        for (size_t i = 0; is_present && i < count; i++) {
            const json_t *rank = json_array_get(ranks, i);
            if (has_parts(rank))
                print_share(out, rank, json_real_at(rank, PART_KEYS[part], 0), 4, decimals);
            else
                fprintf(out, "%17s", "unknown");
        }
    }
    fputc('\n', out);
}

void print_name(struct memory *memory, FILE *out, const char *name)
{
    struct buffer shown = {.memory = memory};
    escape_terminal(&shown, name);
    const char *text = buffer_text(&shown);
    int width = (int)MIN(strlen(text), NAME_WIDTH);
    while ((text[width] & 0xC0) == 0x80)
        width--;
    fprintf(out, "  %.*s%s\n", width, text, text[width] ? "..." : "");
    buffer_free(&shown);
}

/* The rows sum to the part compute. */
static void print_kernels(struct memory *memory, FILE *out, const json_t *answer, const json_t *rank)
{
    const json_t *kernels = json_object_get(rank, "kernels"), *others = json_object_get(rank, "other_kernels");
    double compute = json_real_at(rank, "compute_ms", time_in_kernels(rank)), steps = json_real_at(rank, "steps", 1);
    double rest_ms = json_real_at(others, "ms", 0), rest_calls = json_real_at(others, "calls", 0);
    size_t count = json_array_size(kernels);
    if (!count || !(compute > 0))
        return;
    fprintf(out, "\n%12s %8s %11s %9s  kernels of %s, by type\n", unit_of(answer), "of total", "of compute", "calls",
            json_text_at(rank, "name"));
    for (size_t i = 0; i <= count; i++) {
        const json_t *kernel = json_array_get(kernels, i);
        double ms = kernel ? json_real_at(kernel, "ms", 0) : rest_ms,
               calls = kernel ? json_real_at(kernel, "calls", 0) : rest_calls;
        if (kernel && i >= LISTED_ROWS) {
            rest_ms += ms;
            rest_calls += calls;
        } else if (kernel || calls > 0) {
            print_share(out, rank, ms, 8, 3);
            fprintf(out, " %10.0f%% %9.*f", 100 * ms / compute, fmod(calls, steps) > 0, calls / steps);
            print_name(memory, out, kernel ? json_text_at(kernel, "type") : "all others");
        }
    }
}

/* The rows sum to the step. */
static void print_host_places(struct memory *memory, FILE *out, const json_t *answer, const json_t *rank)
{
    const json_t *places = json_object_get(rank, "host_places");
    double rest = json_real_at(rank, "total_ms", 0);
    fprintf(out, "\n%12s %8s  host time of %s\n", unit_of(answer), "of total", json_text_at(rank, "name"));
    for (size_t i = 0; i < MIN(json_array_size(places), LISTED_ROWS); i++) {
        const json_t *place = json_array_get(places, i);
        print_share(out, rank, json_real_at(place, "ms", 0), 8, 3);
        print_name(memory, out, json_text_at(place, "place"));
        rest -= json_real_at(place, "ms", 0);
    }
    if (json_array_size(places) > LISTED_ROWS) {
        print_share(out, rank, rest, 8, 3);
        print_name(memory, out, "all others");
    }
}

static enum finding_kind kind_of(const json_t *finding)
{
    return enumerator_value(FINDING_KINDS, json_text_at(finding, "kind"), 0);
}

/* What to do about the finding that weighs most. */
static const char *next_step(const json_t *findings)
{
    const char *next = "";
    double most = -1;
    for (size_t i = 0; i < MIN(json_array_size(findings), LISTED_FINDINGS); i++) {
        const json_t *finding = json_array_get(findings, i);
        double weight = weight_of_finding(kind_of(finding), json_real_at(finding, "ms", 0));
        next = weight > most ? json_text_at(finding, "next") : next;
        most = MAX(most, weight);
    }
    return next;
}

/* Advice is of no use without its remedy, so it has that at once unless it is the next step. */
static void print_findings(struct memory *memory, FILE *out, const json_t *findings)
{
    size_t count = json_array_size(findings);
    for (size_t i = 0; i < MIN(count, LISTED_FINDINGS); i++) {
        char number[] = {(char)('1' + i), '.', ' ', '\0'};
        const json_t *finding = json_array_get(findings, i);
        const char *gain = json_text_at(finding, "gain_text");
        print_wrapped(memory, out, number,
                      memory_printf(memory, "%s%s%s", json_text_at(finding, "text"), *gain ? " " : "", gain));
    }
    if (count > LISTED_FINDINGS)
        fprintf(out, INDENT "The report has %zu more.\n", count - LISTED_FINDINGS);
}

bool print_answers(struct memory *memory, FILE *out, const json_t *summary)
{
    const json_t *answers = json_object_get(summary, "answers"), *findings = json_object_get(summary, "findings");
    size_t count = json_array_size(answers);
    if (count != 1) {
        for (size_t i = 0; i < MIN(count, LISTED_JOBS); i++) {
            const json_t *answer = json_array_get(answers, i);
            print_wrapped(
                memory, out,
                memory_printf(memory, "Job %s (%s): ", json_text_at(answer, "job"), json_text_at(answer, "data")),
                json_text_at(answer, "verdict"));
        }
        if (count > LISTED_JOBS)
            fprintf(out, "The report has %zu more jobs.\n", count - LISTED_JOBS);
        return count;
    }
    const json_t *answer = json_array_get(answers, 0), *ranks = json_object_get(answer, "ranks");
    const json_t *focus = json_array_get(ranks, (size_t)json_integer_at(answer, "focus", 0));
    if (!focus && !json_object_get(answer, "server") && !json_array_size(json_object_get(answer, "left_out_steps")) &&
        !json_array_size(json_object_get(answer, "cautions")))
        return false;
    print_wrapped(memory, out, "", json_text_at(answer, "verdict"));
    print_list(memory, out, "", json_object_get(answer, "cautions"), " ");
    if (json_object_get(answer, "server_verdict"))
        print_wrapped(memory, out, "", json_text_at(answer, "server_verdict"));
    print_wrapped(memory, out, "Data: ", json_text_at(answer, "data"));
    if (has_parts(focus))
        print_breakdown(out, answer, decimals_for(focus));
    if (has_parts(focus) && json_array_size(findings) + json_array_size(json_object_get(answer, "fine")) +
                                json_array_size(json_object_get(answer, "limits")))
        fputc('\n', out);
    print_findings(memory, out, findings);
    print_list(memory, out, "Fine: ", json_object_get(answer, "fine"), "; ");
    print_list(memory, out, "Limits: ", json_object_get(answer, "limits"), " ");
    if (json_array_size(findings))
        print_wrapped(memory, out, "Next: ", next_step(findings));
    if (focus)
        (has_device(focus) ? print_kernels : print_host_places)(memory, out, answer, focus);
    return true;
}
