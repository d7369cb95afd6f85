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
    struct verb_input input;
    json_t *checks;
};

static void take_checks(void *context, const struct capture *capture, const struct profile *profile)
{
    (void)capture;
    struct review *review = context;
    list_checks(profile, json_array_size(review->input.captures), review->checks);
}

static int answer(struct review *review, bool as_json, struct error *error)
{
    struct verb_input *input = &review->input;
    struct visit visit = {.kept_tables = LISTED_ADVICE_TABLES, .look = take_checks, .context = review};
    for (size_t i = 0; i < input->runs.count; i++)
        if (!verb_input_visit(input, &input->runs.items[i], &visit, error))
            return EXIT_FAILED;
    if (input->failed == input->visited) {
        error_set(error, "no capture in %s can be read", input->settings.folder);
        return EXIT_FAILED;
    }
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
    return input->failed || input->damaged ? EXIT_PARTIAL : EXIT_COMPLETE;
}

int run_advice(struct memory *memory, int count, char *const *words)
{
    struct common_options common = {0};
    const struct option_row options[] = {COMMON_OPTIONS(common), {0}};
    struct operands operands = {0};
    struct error error;
    if (!parse_arguments(count, words, options, 1, &operands, &error))
        return usage_error(memory, "advice", &error);
    if (common.help) {
        fputs(HELP, stdout);
        return EXIT_COMPLETE;
    }
    struct review review = {.checks = json_array()};
    int status = EXIT_FAILED;
    if (!verb_input_configure(&review.input, memory, &common, operands.items[0], &error))
        status = usage_error(memory, "advice", &error);
    else if (verb_input_find(&review.input, &error))
        status = answer(&review, common.json, &error);
    verb_input_close(&review.input);
    json_decref(review.checks);
    return status == EXIT_FAILED ? failure(memory, error.text) : status;
}
