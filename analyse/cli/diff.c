/* npuanalyse diff: what changed in the steps between two runs. */
#include "analyse/base/json.h"
#include "analyse/cli/commands.h"
#include "analyse/cli/diff_result.h"
#include "analyse/engine/unpacked.h"
#include "export/terminal/diff_text.h"
#include "export/terminal/terminal.h"

#include <stdlib.h>

#define DEFAULT_TOP "4"

static const char HELP[] =
    "Usage: npuanalyse diff BASE NEW [options]\n"
    "Compares the median step of two runs: by part, class of work, kernel, operator, module and shape.\n"
    "Either may be a GPU's trace. Both stay as they are.\n"
    "Jobs, and the stages of a pipeline, are each compared with their like.\n\n"
    "  --fail-above 5%    exit with status 4 if any step grew by more; or in ms, as in 2ms\n"
    "  --top N            changes to show in each list (default " DEFAULT_TOP "); --json has all\n" COMMON_HELP
    "  --quiet            print only warnings\n";

static bool parse_limit(struct diff_limit *limit, struct error *error)
{
    char *unit = NULL;
    if (!limit->text)
        return true;
    if (strspn(limit->text, "0123456789."))
        limit->value = strtod(limit->text, &unit);
    limit->is_ms = unit && text_equal(unit, "ms");
    return (unit && unit != limit->text && isfinite(limit->value) &&
            (limit->is_ms || text_equal(unit, "%") || !*unit)) ||
           error_set(error, "--fail-above takes a percentage such as 5%%, or a time such as 2ms, not \"%s\"",
                     limit->text);
}

static int conclude_diff(struct memory *memory, const json_t *result)
{
    const json_t *warnings = json_object_get(result, "warnings");
    fflush(stdout);
    for (size_t i = 0; i < json_array_size(warnings); i++)
        print_message(memory, stderr,
                      memory_printf(memory, "warning: %s", json_string_value(json_array_get(warnings, i))));
    if (json_is_true(json_object_get(result, "failed"))) {
        print_message(
            memory, stderr,
            memory_printf(memory, "the step grew by more than --fail-above %s", json_text_at(result, "fail_above")));
        return EXIT_SLOWER;
    }
    return text_equal(json_text_at(result, "status"), "complete") ? EXIT_COMPLETE : EXIT_PARTIAL;
}

struct diff_request {
    struct common_options common;
    struct operands operands;
    struct diff_limit limit;
    uint64_t top;
    bool quiet;
};

static bool parse_diff(struct diff_request *request, int count, char *const *words, struct error *error)
{
    const char *top = DEFAULT_TOP;
    const struct option_row options[] = {{"fail-above", .value = &request->limit.text},
                                         {"fail_above", .value = &request->limit.text},
                                         {"top", .value = &top},
                                         {"quiet", 'q', .flag = &request->quiet},
                                         COMMON_OPTIONS(request->common),
                                         {0}};
    if (!parse_arguments(count, words, options, RUN_SIDES, &request->operands, error))
        return false;
    if (request->operands.count < RUN_SIDES && !request->common.help)
        return error_set(error, "name two folders, archives or files: the base run and the new one");
    if (!parse_unsigned(top, strlen(top), &request->top))
        return error_set(error, "--top takes a number, not \"%s\"", top);
    return parse_limit(&request->limit, error);
}

static json_t *describe_filters(struct memory *memory, const struct common_options *options)
{
    const char *const typed[][2] = {{"ranks", options->ranks}, {"steps", options->steps}, {"time", options->time}};
    json_t *filters = json_object();
    for (size_t i = 0; i < COUNT_OF(typed); i++)
        if (typed[i][1])
            json_object_set_new(filters, typed[i][0], json_of_bytes(memory, typed[i][1]));
    return filters;
}

/* So that a script learns the cause too. */
static void print_failure(struct memory *memory, const struct diff_run *runs, const struct error *error)
{
    json_t *result = json_pack("{si ss so s{sO} s{sO}}", "schema", DIFF_SCHEMA, "status", "failed", "error",
                               json_of_bytes(memory, error->text), "base", "captures", runs[RUN_BASE].input.captures,
                               "new", "captures", runs[RUN_NEW].input.captures);
    json_dumpf(result, stdout, JSON_INDENT(1));
    putchar('\n');
    json_decref(result);
}

static int diff_runs(struct memory *memory, const struct diff_request *request, struct diff_run *runs,
                     struct error *error)
{
    struct comparison comparison = comparison_empty(memory);
    json_t *result = NULL;
    if (verb_input_find(&runs[RUN_BASE].input, error) && verb_input_find(&runs[RUN_NEW].input, error) &&
        diff_run_read(&runs[RUN_BASE], &comparison, error) && diff_run_read(&runs[RUN_NEW], &comparison, error))
        result = compare_runs(&comparison, runs, &request->limit, error);
    if (!result) {
        error_set(error, "%s", memory_printf(memory, "%s", with_original_paths(memory, error->text)));
        if (request->common.json)
            print_failure(memory, runs, error);
        return EXIT_FAILED;
    }
    json_object_set_new(result, "filters", describe_filters(memory, &request->common));
    if (request->common.json) {
        json_dumpf(result, stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
        putchar('\n');
    } else if (!request->quiet) {
        print_diff(memory, stdout, result, request->top);
    }
    int status = conclude_diff(memory, result);
    json_decref(result);
    return status;
}

int run_diff(struct memory *memory, int count, char *const *words)
{
    struct diff_request request = {0};
    struct error error;
    if (!parse_diff(&request, count, words, &error))
        return usage_error(memory, "diff", &error);
    if (request.common.help) {
        fputs(HELP, stdout);
        return EXIT_COMPLETE;
    }
    struct diff_run runs[RUN_SIDES] = {0};
    bool is_configured = true;
    for (enum run_side side = RUN_BASE; side < RUN_SIDES; side++)
        is_configured &=
            verb_input_configure(&runs[side].input, memory, &request.common, request.operands.items[side], &error);
    int status = is_configured ? diff_runs(memory, &request, runs, &error) : usage_error(memory, "diff", &error);
    for (enum run_side side = RUN_BASE; side < RUN_SIDES; side++)
        diff_run_close(&runs[side]);
    if (status == EXIT_FAILED)
        print_message(memory, stderr, error.text);
    return status;
}
