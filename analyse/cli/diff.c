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
    "Compares the median step of two runs: by part, class of work, kernel, operator, module and shape; and\n"
    "their peak memory. Either may be a GPU's trace. Both stay as they are.\n"
    "Jobs, and the stages of a pipeline, are each compared with their like.\n\n"
    "  --fail-above 5%    exit with status 4 if any step grew by more; or in ms, as in 2ms\n"
    "  --fail-kernel MatMulV2=5%\n"
    "                     the same if a call of that kernel grew by more; or as in 20us. It may be repeated\n"
    "  --fail-memory 5%   the same if the peak of allocated memory grew by more; or as in 512M\n"
    "  --top N            changes to show in each list (default " DEFAULT_TOP "); --json has all\n" COMMON_HELP
    "  --quiet            print only warnings\n";

/* A percentage, with or without its sign; or else a time, or a size for memory. */
static bool parse_amount(const char *text, struct diff_limit *limit)
{
    char *unit = NULL;
    size_t bytes;
    if (strspn(text, "0123456789."))
        limit->value = strtod(text, &unit);
    if (!unit || unit == text || !isfinite(limit->value))
        return false;
    limit->is_percent = !*unit || text_equal(unit, "%");
    if (limit->is_percent)
        return true;
    if (limit->kind != LIMIT_MEMORY) {
        limit->value /= text_equal(unit, "us") ? 1e3 : 1;
        return text_equal(unit, "ms") || text_equal(unit, "us");
    }
    if (!parse_size(text, &bytes))
        return false;
    limit->value = (double)bytes;
    return true;
}

static bool parse_limits(struct memory *memory, const struct repeated_values *kernels, const char *peak,
                         struct diff_limits *limits, struct error *error)
{
    if (limits->step.text && !parse_amount(limits->step.text, &limits->step))
        return error_set(error, "--fail-above takes a percentage such as 5%%, or a time such as 2ms, not \"%s\"",
                         limits->step.text);
    limits->others = ALLOCATE(memory, struct diff_limit, kernels->count + 1);
    for (size_t i = 0; i < kernels->count; i++) {
        const char *text = kernels->items[i], *equals = strrchr(text, '=');
        struct diff_limit *limit = &limits->others[limits->other_count++];
        *limit = (struct diff_limit){LIMIT_KERNEL, .text = text};
        if (!equals || equals == text || !parse_amount(equals + 1, limit))
            return error_set(error, "--fail-kernel takes a kernel and a limit, such as Add=5%% or Add=20us, not \"%s\"",
                             text);
        limit->kernel = memory_printf(memory, "%.*s", (int)(equals - text), text);
    }
    if (!peak)
        return true;
    limits->others[limits->other_count] = (struct diff_limit){LIMIT_MEMORY, .text = peak};
    return parse_amount(peak, &limits->others[limits->other_count++]) ||
           error_set(error, "--fail-memory takes a percentage such as 5%%, or a size such as 512M, not \"%s\"", peak);
}

static int conclude_diff(struct memory *memory, const json_t *result)
{
    const json_t *warnings = json_object_get(result, "warnings"), *failures = json_object_get(result, "failures");
    fflush(stdout);
    for (size_t i = 0; i < json_array_size(warnings); i++)
        print_message(memory, stderr,
                      memory_printf(memory, "warning: %s", json_string_value(json_array_get(warnings, i))));
    for (size_t i = 0; i < json_array_size(failures); i++)
        print_message(memory, stderr, json_string_value(json_array_get(failures, i)));
    if (json_array_size(failures))
        return EXIT_SLOWER;
    return text_equal(json_text_at(result, "status"), "complete") ? EXIT_COMPLETE : EXIT_PARTIAL;
}

struct diff_request {
    struct common_options common;
    struct operands operands;
    struct diff_limits limits;
    uint64_t top;
    bool quiet;
};

static bool parse_diff(struct memory *memory, struct diff_request *request, int count, char *const *words,
                       struct error *error)
{
    const char *top = DEFAULT_TOP, *peak = NULL;
    struct repeated_values kernels = {0};
    const struct option_row options[] = {{"fail-above", .value = &request->limits.step.text},
                                         {"fail_above", .value = &request->limits.step.text},
                                         {"fail-kernel", .values = &kernels},
                                         {"fail_kernel", .values = &kernels},
                                         {"fail-memory", .value = &peak},
                                         {"fail_memory", .value = &peak},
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
    return parse_limits(memory, &kernels, peak, &request->limits, error);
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
        result = compare_runs(&comparison, runs, &request->limits, error);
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
    if (!parse_diff(memory, &request, count, words, &error))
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
