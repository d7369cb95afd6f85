/* npuanalyse diff: what changed in the steps between two runs. */
#include "analyse/base/json.h"
#include "analyse/cli/commands.h"
#include "analyse/cli/verb.h"
#include "analyse/report/comparison.h"
#include "export/diff_text.h"
#include "export/terminal.h"

#include <stdlib.h>

#define DIFF_SCHEMA 1
#define DEFAULT_TOP "4"

static const char HELP[] =
    "Usage: npuanalyse diff BASE NEW [options]\n"
    "Compares the median step of two runs: by part, kernel, operator and shape. Both folders stay as they are.\n\n"
    "  --fail-above 5%    exit with status 4 if the step grew by more; or in ms, as in 2ms\n"
    "  --top N            changes to show in each list (default " DEFAULT_TOP "); --json has all\n" COMMON_HELP
    "  --quiet            print only warnings\n";

struct limit {
    const char *text; /* NULL without --fail-above */
    double value;
    bool is_ms;
};

struct diff_side {
    struct reading reading;
    struct comparison *comparison;
    enum run_side side;
    json_t *settings, *ranks; /* of the first capture with a step; and of all such, ascending */
    size_t captures;
};

static bool parse_limit(struct limit *limit, struct error *error)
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

static void add_setting(json_t *settings, const char *name, const char *value)
{
    if (*value)
        json_object_set_new(settings, name, json_string(value));
}

/* What changes the measured times, or what they mean. The schedule and the form of the outputs do neither. */
static json_t *settings_of(const struct capture *capture, const struct profile *profile)
{
    static const char *const RECORDED[][3] = {{"common_config", "activities", "activities"},
                                              {"common_config", "record_shapes", "record_shapes"},
                                              {"common_config", "profile_memory", "profile_memory"},
                                              {"common_config", "with_stack", "with_stack"},
                                              {"common_config", "with_modules", "with_modules"},
                                              {"common_config", "with_flops", "with_flops"},
                                              {"experimental_config", "_aic_metrics", "aic_metrics"},
                                              {"experimental_config", "_l2_cache", "l2_cache"},
                                              {"experimental_config", "_mstx", "mstx"},
                                              {"experimental_config", "_op_attr", "op_attr"},
                                              {"experimental_config", "record_op_args", "record_op_args"}};
    const struct facts *facts = &capture->facts;
    const json_t *config = json_object_get(capture->profiler_info, "config");
    json_t *settings = json_object();
    add_setting(settings, "level", facts->level);
    add_setting(settings, "chip", facts->chip ? facts->chip->name : "");
    add_setting(settings, "cann_version", facts->cann_version);
    add_setting(settings, "torch_npu_version", facts->torch_npu_version);
    add_setting(settings, "device_records",
                facts->traits & TRAIT_MSPTI    ? "mspti"
                : facts->traits & TRAIT_DEVICE ? "CANN"
                                               : "none");
    json_object_set_new(settings, "step_marks", json_boolean(profile->step_account->number[0] != NO_INTEGER));
    for (size_t i = 0; i < COUNT_OF(RECORDED); i++)
        json_object_set(settings, RECORDED[i][2],
                        json_object_get(json_object_get(config, RECORDED[i][0]), RECORDED[i][1]));
    return settings;
}

static void add_capture(void *context, const struct capture *capture, const struct profile *profile)
{
    struct diff_side *side = context;
    if (!profile->step_account->count)
        return;
    comparison_add(side->comparison, side->side, profile);
    side->settings = side->settings ? side->settings : settings_of(capture, profile);
    side->captures++;
    /* They come by rank. */
    const json_t *last = json_array_get(side->ranks, json_array_size(side->ranks) - 1);
    if (capture->facts.rank >= 0 && (!last || json_integer_value(last) != capture->facts.rank))
        json_array_append_new(side->ranks, json_integer(capture->facts.rank));
}

static bool read_side(struct diff_side *side, struct error *error)
{
    struct reading *reading = &side->reading;
    struct visit visit = {.kept_tables = COMPARED_TABLES, .look = add_capture, .context = side};
    for (size_t i = 0; i < reading->runs.count; i++)
        if (!reading_visit(reading, &reading->runs.items[i], &visit, error))
            return false;
    return side->captures || error_set(error, "no capture in %s has %s", reading->settings.folder,
                                       reading->settings.steps.count ? "a step that --steps names"
                                       : reading->settings.time.end  ? "a step that starts within --time"
                                                                     : "operators or device work to compare");
}

/* The order of a list of activities means nothing. */
static bool is_same_setting(const json_t *base, const json_t *new)
{
    if (!json_is_array(base) || json_array_size(base) != json_array_size(new))
        return json_equal(base, new);
    size_t found = 0;
    for (size_t i = 0; i < json_array_size(base); i++)
        for (size_t j = 0; j < json_array_size(new); j++)
            found += json_equal(json_array_get(base, i), json_array_get(new, j));
    return found == json_array_size(base);
}

static void add_value(struct buffer *text, const json_t *value)
{
    char *dump = json_is_string(value) ? NULL : json_dumps(value, JSON_ENCODE_ANY);
    buffer_add_text(text, dump ? dump : json_is_string(value) ? json_string_value(value) : "?");
    free(dump);
}

/* A setting that only one run has recorded cannot be compared. */
static void warn_of_settings(struct memory *memory, const struct diff_side *sides, json_t *warnings)
{
    struct buffer text = {.memory = memory};
    const char *name;
    json_t *base;
    json_object_foreach(sides[RUN_BASE].settings, name, base)
    {
        const json_t *new = json_object_get(sides[RUN_NEW].settings, name);
        if (!new || is_same_setting(base, new))
            continue;
        buffer_add_text(&text, text.length ? ", " : "the capture settings differ, which can itself change the times: ");
        buffer_add_text(&text, memory_printf(memory, "%s ", name));
        add_value(&text, base);
        buffer_add_text(&text, " -> ");
        add_value(&text, new);
    }
    if (text.length)
        json_array_append_new(warnings, json_of_bytes(memory, buffer_text(&text)));
}

static json_t *find_warnings(struct memory *memory, const struct diff_side *sides)
{
    json_t *warnings = json_array();
    warn_of_settings(memory, sides, warnings);
    if (!json_equal(sides[RUN_BASE].ranks, sides[RUN_NEW].ranks))
        json_array_append_new(warnings, json_string("the runs hold different ranks; --ranks chooses the same in both"));
    for (const struct diff_side *side = sides; side < sides + RUN_SIDES; side++) {
        const struct compared_run *run = &side->comparison->runs[side->side];
        bool repeats_steps = false;
        for (size_t step = 0; step < run->steps.count; step++)
            repeats_steps |= run->step_ranks[step] > MAX(json_array_size(side->ranks), 1);
        if (repeats_steps)
            json_array_append_new(
                warnings,
                json_of_bytes(memory,
                              memory_printf(memory,
                                            "%s holds several captures of one rank and step, and their mean is used",
                                            side->reading.settings.folder)));
    }
    return warnings;
}

static json_t *describe_side(const struct diff_side *side)
{
    return json_pack("{so sO sI sO sO}", "path", json_of_bytes(side->reading.memory, side->reading.settings.folder),
                     "ranks", side->ranks, "steps", (json_int_t)side->comparison->runs[side->side].steps.count,
                     "settings", side->settings, "captures", side->reading.captures);
}

static json_t *compare_sides(struct memory *memory, const struct diff_side *sides, const struct limit *limit)
{
    json_t *result = json_pack("{si so so so}", "schema", DIFF_SCHEMA, "base", describe_side(&sides[RUN_BASE]), "new",
                               describe_side(&sides[RUN_NEW]), "warnings", find_warnings(memory, sides));
    comparison_describe(sides->comparison, result);
    json_t *step = json_object_get(result, "step");
    double delta = json_real_at(step, "delta_ms", 0),
           percent = 100 * delta / MAX(json_real_at(step, "base_ms", 0), 1e-6);
    json_object_set_new(step, "percent", json_real(round_to(percent, 3)));
    json_object_set_new(result, "fail_above", limit->text ? json_string(limit->text) : json_null());
    json_object_set_new(result, "failed", json_boolean(limit->text && (limit->is_ms ? delta : percent) > limit->value));
    return result;
}

static int conclude_diff(struct memory *memory, const struct diff_side *sides, const json_t *result)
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
    for (const struct diff_side *side = sides; side < sides + RUN_SIDES; side++)
        if (side->reading.failed || side->reading.damaged)
            return EXIT_PARTIAL;
    return EXIT_COMPLETE;
}

struct diff_request {
    struct common_options common;
    struct operands operands;
    struct limit limit;
    uint64_t top;
    bool quiet;
};

static bool parse_diff(struct diff_request *request, int count, char *const *words, struct error *error)
{
    const char *top = DEFAULT_TOP;
    const struct option options[] = {{"fail-above", .value = &request->limit.text},
                                     {"top", .value = &top},
                                     {"quiet", 'q', .flag = &request->quiet},
                                     COMMON_OPTIONS(request->common),
                                     {0}};
    if (!parse_arguments(count, words, options, RUN_SIDES, &request->operands, error))
        return false;
    if (request->operands.count < RUN_SIDES && !request->common.help)
        return error_set(error, "name two folders: the base run and the new one");
    if (!parse_unsigned(top, strlen(top), &request->top))
        return error_set(error, "--top takes a number, not \"%s\"", top);
    return parse_limit(&request->limit, error);
}

static int diff_runs(struct memory *memory, const struct diff_request *request, struct diff_side *sides,
                     struct error *error)
{
    if (!reading_find(&sides[RUN_BASE].reading, error) || !reading_find(&sides[RUN_NEW].reading, error) ||
        !read_side(&sides[RUN_BASE], error) || !read_side(&sides[RUN_NEW], error))
        return EXIT_FAILED;
    json_t *result = compare_sides(memory, sides, &request->limit);
    if (request->common.json) {
        json_dumpf(result, stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
        putchar('\n');
    } else if (!request->quiet) {
        print_diff(memory, stdout, result, request->top);
    }
    int status = conclude_diff(memory, sides, result);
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
    struct comparison comparison = comparison_empty(memory);
    struct diff_side sides[RUN_SIDES];
    bool is_configured = true;
    for (enum run_side side = RUN_BASE; side < RUN_SIDES; side++) {
        sides[side] = (struct diff_side){.comparison = &comparison, .side = side, .ranks = json_array()};
        is_configured &=
            reading_configure(&sides[side].reading, memory, &request.common, request.operands.items[side], &error);
    }
    int status = is_configured ? diff_runs(memory, &request, sides, &error) : usage_error(memory, "diff", &error);
    for (struct diff_side *side = sides; side < sides + RUN_SIDES; side++) {
        reading_close(&side->reading);
        json_decref(side->settings);
        json_decref(side->ranks);
    }
    if (status == EXIT_FAILED)
        print_message(memory, stderr, error.text);
    return status;
}
