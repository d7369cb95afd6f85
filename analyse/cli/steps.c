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
    struct verb_input *input;
    json_t *steps, *classes;
    bool has_steps; /* also such as are not whole, or not selected */
};

static void take_steps(void *context, const struct capture *capture, const struct profile *profile)
{
    (void)capture;
    struct step_list *listing = context;
    listing->has_steps |= profile->step->count > 0;
    list_steps(profile, json_array_size(listing->input->captures), listing->steps, listing->classes);
}

/* Why the list is empty, or NULL. */
static const char *note_of(const struct step_list *listing)
{
    if (json_array_size(listing->steps))
        return NULL;
    return listing->has_steps ? "No step was recorded whole."
                              : "There are no steps: nothing marks any, and the kernels do not repeat as steps do.";
}

static int list(struct step_list *listing, bool as_json, struct error *error)
{
    struct verb_input *input = listing->input;
    struct visit visit = {.kept_tables = LISTED_STEP_TABLES, .look = take_steps, .context = listing};
    input->added_traits = TRAIT_EVERY_CLASS;
    if (!verb_input_visit_all(input, &visit, error))
        return EXIT_FAILED;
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
    return verb_input_status(input);
}

static int answer(struct verb_input *input, bool as_json, struct error *error)
{
    struct step_list listing = {input, json_array(), json_array(), false};
    int status = list(&listing, as_json, error);
    json_decref(listing.steps);
    json_decref(listing.classes);
    return status;
}

int run_steps(struct memory *memory, int count, char *const *words)
{
    return run_plain_verb(memory, &(struct plain_verb){"steps", HELP, answer}, count, words);
}
