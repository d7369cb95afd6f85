/* npuanalyse steps: the whole steps of each rank, marked or not, with their classes and layers. */
#include "analyse/cli/commands.h"
#include "analyse/cli/verb.h"
#include "analyse/engine/selection.h"
#include "export/json/steps_json.h"
#include "export/terminal/steps_text.h"

static const char HELP[] =
    "Usage: npuanalyse steps INPUT [options]\n"
    "Lists the whole steps of each rank, with their class, tokens, kernels and layers. Where nothing marks steps, "
    "they\n"
    "are found in the repetition of the kernels, and numbered from 0. It writes no file.\n\n" COMMON_HELP;

struct step_list {
    struct verb_input input;
    json_t *steps, *classes;
    bool has_steps; /* also such as are not whole, or not selected */
};

static void take_steps(void *context, const struct capture *capture, const struct profile *profile)
{
    (void)capture;
    struct step_list *listing = context;
    listing->has_steps |= profile->step->count > 0;
    list_steps(profile, json_array_size(listing->input.captures), listing->steps, listing->classes);
}

/* Why the list is empty, or NULL. */
static const char *note_of(const struct step_list *listing)
{
    if (json_array_size(listing->steps))
        return NULL;
    return listing->has_steps ? "No step was recorded whole."
                              : "There are no steps: nothing marks any, and the kernels do not repeat as steps do.";
}

static int answer(struct step_list *listing, bool as_json, struct error *error)
{
    struct verb_input *input = &listing->input;
    struct visit visit = {.kept_tables = LISTED_STEP_TABLES, .look = take_steps, .context = listing};
    input->added_traits = TRAIT_EVERY_CLASS;
    for (size_t i = 0; i < input->runs.count; i++)
        if (!verb_input_visit(input, &input->runs.items[i], &visit, error))
            return EXIT_FAILED;
    if (input->failed == input->visited) {
        error_set(error, "no capture in %s can be read", input->settings.folder);
        return EXIT_FAILED;
    }
    if (!json_array_size(listing->steps) && *input->settings.selection_text) {
        error_set(error, "no whole step in %s is in %s", input->settings.folder, selection_name(&input->settings));
        return EXIT_FAILED;
    }
    json_t *result = json_pack("{si sO sO ss? sO}", "schema", 1, "steps", listing->steps, "classes", listing->classes,
                               "note", note_of(listing), "captures", input->captures);
    if (as_json) {
        json_dumpf(result, stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
        fputc('\n', stdout);
    } else {
        print_steps(stdout, result);
    }
    json_decref(result);
    return input->failed || input->damaged ? EXIT_PARTIAL : EXIT_COMPLETE;
}

int run_steps(struct memory *memory, int count, char *const *words)
{
    struct common_options common = {0};
    const struct option_row options[] = {COMMON_OPTIONS(common), {0}};
    struct operands operands = {0};
    struct error error;
    if (!parse_arguments(count, words, options, 1, &operands, &error))
        return usage_error(memory, "steps", &error);
    if (common.help) {
        fputs(HELP, stdout);
        return EXIT_COMPLETE;
    }
    struct step_list listing = {.steps = json_array(), .classes = json_array()};
    int status = EXIT_FAILED;
    if (!verb_input_configure(&listing.input, memory, &common, operands.items[0], &error))
        status = usage_error(memory, "steps", &error);
    else if (verb_input_find(&listing.input, &error))
        status = answer(&listing, common.json, &error);
    verb_input_close(&listing.input);
    json_decref(listing.steps);
    json_decref(listing.classes);
    return status == EXIT_FAILED ? failure(memory, error.text) : status;
}
