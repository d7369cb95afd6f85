/* npuanalyse advice: every rule of advice with what it costs, also those that are too cheap for a finding. */
#include "analyse/cli/commands.h"
#include "analyse/cli/verb.h"
#include "analyse/engine/selection.h"
#include "export/json/advice_json.h"
#include "export/terminal/advice_text.h"

static const char HELP[] =
    "Usage: npuanalyse advice INPUT [options]\n"
    "Lists every check, such as those for synchronisations, conversions and operators that have a fused form, with\n"
    "the time that it costs a step and its place in the code, or why it could not be made. The terminal shows each\n"
    "for the rank that it costs most, and --json for all. It writes no file.\n\n" COMMON_HELP;

struct review {
    struct verb_input *input;
    json_t *checks;
};

static void take_checks(void *context, const struct capture *capture, const struct profile *profile)
{
    (void)capture;
    struct review *review = context;
    list_checks(profile, json_array_size(review->input->captures), review->checks);
}

static int list(struct review *review, bool as_json, struct error *error)
{
    struct verb_input *input = review->input;
    struct visit visit = {.kept_tables = LISTED_ADVICE_TABLES, .look = take_checks, .context = review};
    if (!verb_input_visit_all(input, &visit, error))
        return EXIT_FAILED;
    if (!json_array_size(review->checks)) {
        error_set(error, "%s has no whole step with work on an NPU%s%s", input->settings.folder,
                  *input->settings.selection_text ? " in " : "",
                  *input->settings.selection_text ? selection_name(&input->settings) : "");
        return EXIT_FAILED;
    }
    if (as_json) {
        json_t *result = json_pack("{si sO sO}", "schema", 1, "checks", review->checks, "captures", input->captures);
        json_dumpf(result, stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
        fputc('\n', stdout);
        json_decref(result);
    } else {
        print_checks(input->memory, stdout, review->checks);
    }
    return verb_input_status(input);
}

static int answer(struct verb_input *input, bool as_json, struct error *error)
{
    struct review review = {input, json_array()};
    int status = list(&review, as_json, error);
    json_decref(review.checks);
    return status;
}

int run_advice(struct memory *memory, int count, char *const *words)
{
    return run_plain_verb(memory, &(struct plain_verb){"advice", HELP, answer}, count, words);
}
