#include "export/terminal/advice_text.h"

#include "analyse/base/buffer.h"
#include "analyse/base/json.h"
#include "analyse/model/sort.h"
#include "export/terminal/figures.h"
#include "export/terminal/findings_text.h"
#include "schemas/advice.h"

#define DETAIL "        "

static enum check_outcome outcome_of(const json_t *check)
{
    return enumerator_value(OUTCOMES, json_text_at(check, "outcome"), OUTCOME_UNCHECKED);
}

/* The one that tells most: the best outcome, and then the largest share of its step. */
static const json_t *worst_of(const json_t *checks, size_t rule)
{
    const json_t *worst = json_array_get(checks, rule);
    for (size_t i = rule; i < json_array_size(checks); i += RULE_COUNT) {
        const json_t *check = json_array_get(checks, i);
        if (outcome_of(check) == outcome_of(worst)
                ? json_real_at(check, "percent", 0) > json_real_at(worst, "percent", 0)
                : outcome_of(check) > outcome_of(worst))
            worst = check;
    }
    return worst;
}

static void print_detail(struct memory *memory, FILE *out, char *text)
{
    print_indented(memory, out, DETAIL, DETAIL "  ", text);
    memory_free(memory, text);
}

static void print_check(struct memory *memory, FILE *out, const json_t *check, bool names_ranks)
{
    const json_t *places = json_object_get(check, "places");
    print_figure(out, 12, 3, check, "ms");
    print_figure(out, 10, 1, check, "percent");
    print_figure(out, 12, 3, check, "own_ms");
    fprintf(out, " %9.6g", json_real_at(check, "occurrences", 0) / json_real_at(check, "steps", 1));
    if (names_ranks)
        print_figure(out, 6, 0, check, "rank");
    bool is_ceiling = json_is_true(json_object_get(check, "is_ceiling")) && json_real_at(check, "ms", 0) > 0;
    fprintf(out, "  %s%s\n", json_text_at(check, "rule"), is_ceiling ? " (a ceiling)" : "");
    for (size_t i = 0; i < json_array_size(places); i++)
        print_detail(memory, out,
                     memory_printf(memory, "%.3f ms: %s", json_real_at(json_array_get(places, i), "ms", 0),
                                   json_text_at(json_array_get(places, i), "place")));
    if (*json_text_at(check, "note"))
        print_detail(memory, out, memory_printf(memory, "%s", json_text_at(check, "note")));
    if (*json_text_at(check, "shared_with"))
        print_detail(memory, out,
                     memory_printf(memory, "%.3f ms of it is also counted above, most of that under %s.",
                                   json_real_at(check, "shared_ms", 0), json_text_at(check, "shared_with")));
    if (json_integer_at(check, "occurrences", 0) &&
        json_real_at(check, "percent", INFINITY) >= 100 * LEAST_ADVICE_SHARE)
        print_detail(memory, out, memory_printf(memory, "Next: %s", json_text_at(check, "next")));
}

/* Lists the rules that have the outcome and the note of the first, and takes them out of `worst`. */
static void print_alike(struct memory *memory, FILE *out, const json_t **worst, size_t first)
{
    enum check_outcome outcome = outcome_of(worst[first]);
    const char *note = outcome == OUTCOME_ABSENT ? "" : json_text_at(worst[first], "note");
    struct buffer text = {.memory = memory};
    for (size_t rule = first; rule < RULE_COUNT; rule++) {
        if (!worst[rule] || outcome_of(worst[rule]) != outcome ||
            (*note && !text_equal(json_text_at(worst[rule], "note"), note)))
            continue;
        buffer_add_text(&text, rule == first ? "" : ", ");
        buffer_add_text(&text, ADVICE_RULES[rule].name);
        worst[rule] = NULL;
    }
    buffer_add_text(&text, *note ? ". " : ".");
    buffer_add_text(&text, note);
    print_indented(memory, out, outcome == OUTCOME_ABSENT ? "Not found: " : "Not checked: ", "   ", buffer_text(&text));
    buffer_free(&text);
}

void print_checks(struct memory *memory, FILE *out, const json_t *checks)
{
    const json_t *worst[RULE_COUNT];
    struct sort_item order[RULE_COUNT];
    size_t found = 0;
    bool names_ranks = json_array_size(checks) > RULE_COUNT;
    for (row_id rule = 0; rule < RULE_COUNT; rule++) {
        worst[rule] = worst_of(checks, rule);
        if (outcome_of(worst[rule]) >= OUTCOME_UNMEASURED)
            order[found++] = (struct sort_item){~real_key(json_real_at(worst[rule], "percent", -1)), rule};
    }
    sort_items(memory, order, found);
    if (found)
        fprintf(out, "%12s%10s%12s%10s%s  rule\n",
                json_is_true(json_object_get(worst[order[0].row], "step_marks")) ? "ms a step" : "ms", "% of all",
                "own ms", "times", names_ranks ? "  rank" : "");
    for (size_t i = 0; i < found; i++)
        print_check(memory, out, worst[order[i].row], names_ranks);
    if (found)
        fputs("\nThe first column is what the step loses; \"own ms\" includes what other work hides.\n"
              "Of a ceiling, the remedy removes only a part.\n",
              out);
    if (found && names_ranks)
        fprintf(out, "Each rule is shown for the worst of %zu devices; --json has all.\n",
                json_array_size(checks) / RULE_COUNT);
    const enum check_outcome others[] = {OUTCOME_ABSENT, OUTCOME_UNCHECKED};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        for (size_t rule = 0; rule < RULE_COUNT; rule++)
            if (worst[rule] && outcome_of(worst[rule]) == others[i])
                print_alike(memory, out, worst, rule);
}
