#include "export/terminal_answer.h"

#include "analyse/base/escape.h"
#include "analyse/base/json.h"
#include "schemas/accounting.h"

#define LINE_WIDTH 100
#define INDENT "   "
#define LISTED_FINDINGS 3
#define LISTED_JOBS 6

/* Escapes, and breaks lines at spaces. */
static void print_wrapped(struct memory *memory, FILE *out, const char *lead, const char *text)
{
    struct buffer shown = {.memory = memory};
    escape_terminal(&shown, lead);
    escape_terminal(&shown, text);
    const char *rest = buffer_text(&shown);
    for (size_t room = LINE_WIDTH; strlen(rest) > room; room = LINE_WIDTH - strlen(INDENT)) {
        const char *space = memrchr(rest, ' ', room + 1);
        space = space ? space : strchr(rest, ' ');
        if (!space)
            break;
        fprintf(out, "%.*s\n" INDENT, (int)(space - rest), rest);
        rest = space + 1;
    }
    fprintf(out, "%s\n", rest);
    buffer_free(&shown);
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

static void print_breakdown(FILE *out, const json_t *ranks)
{
    size_t count = json_array_size(ranks);
    fprintf(out, "\n  %-20s", "ms a step");
    for (size_t i = 0; i < count; i++) {
        const json_t *rank = json_object_get(json_array_get(ranks, i), "rank");
        char name[32] = "";
        if (json_is_integer(rank))
            snprintf(name, sizeof name, "rank %lld", (long long)json_integer_value(rank));
        fprintf(out, "%*s", *name ? 17 : 0, name);
    }
    for (unsigned part = 0; part < PART_COUNT; part++) {
        bool is_present = false;
        for (size_t i = 0; i < count; i++)
            is_present |= json_real_at(json_array_get(ranks, i), PART_KEYS[part], 0) > 0;
        if (is_present)
            fprintf(out, "\n  %-20s", STEP_PARTS[part].name);
        for (size_t i = 0; is_present && i < count; i++) {
            const json_t *rank = json_array_get(ranks, i);
            double ms = json_real_at(rank, PART_KEYS[part], 0), total = json_real_at(rank, "total_ms", 0);
            fprintf(out, "%12.1f %3.0f%%", ms, total > 0 ? 100 * ms / total : 0);
        }
    }
    fputs("\n\n", out);
}

static void print_findings(struct memory *memory, FILE *out, const json_t *findings)
{
    size_t count = json_array_size(findings);
    for (size_t i = 0; i < MIN(count, LISTED_FINDINGS); i++) {
        char number[] = {(char)('1' + i), '.', ' ', '\0'};
        print_wrapped(memory, out, number, json_text_at(json_array_get(findings, i), "text"));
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
    if (!json_array_size(ranks))
        return false;
    print_wrapped(memory, out, "", json_text_at(answer, "verdict"));
    print_wrapped(memory, out, "Data: ", json_text_at(answer, "data"));
    print_breakdown(out, ranks);
    print_findings(memory, out, findings);
    print_list(memory, out, "Fine: ", json_object_get(answer, "fine"), "; ");
    print_list(memory, out, "Limits: ", json_object_get(answer, "limits"), " ");
    if (json_array_size(findings))
        print_wrapped(memory, out, "Next: ", json_text_at(json_array_get(findings, 0), "next"));
    return true;
}
