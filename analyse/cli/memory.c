/* npuanalyse memory: what holds each rank's peak, and what leaks. */
#include "analyse/cli/commands.h"
#include "analyse/cli/verb.h"
#include "analyse/engine/selection.h"
#include "export/json/memory_json.h"
#include "export/terminal/memory_text.h"

static const char HELP[] =
    "Usage: npuanalyse memory INPUT [options]\n"
    "Says what is alive when each rank has most memory allocated, by category, operator, line and module; what the\n"
    "allocator and CANN hold besides; how that changes over time; and what leaks. It writes no file.\n\n" COMMON_HELP;

static const char NO_MEMORY[] =
    "No memory is recorded. Profile with profile_memory=True, or npucollect --torch --profile-memory; of an export, "
    "give operator_memory.csv and memory_record.csv.";

struct memory_list {
    struct verb_input *input;
    json_t *ranks;
    bool has_records; /* also such as are not selected */
};

static void take_memory(void *context, const struct capture *capture, const struct profile *profile)
{
    (void)capture;
    struct memory_list *listing = context;
    listing->has_records |= profile->memory_search->count > 0;
    list_memory(profile, json_array_size(listing->input->captures), listing->ranks);
}

static int list(struct memory_list *listing, bool as_json, struct error *error)
{
    struct verb_input *input = listing->input;
    struct visit visit = {.kept_tables = LISTED_MEMORY_TABLES, .look = take_memory, .context = listing};
    if (!verb_input_visit_all(input, &visit, error))
        return EXIT_FAILED;
    bool is_empty = !json_array_size(listing->ranks);
    if (is_empty && listing->has_records && *input->settings.selection_text) {
        error_set(error, "no memory record in %s is in %s", input->settings.folder, selection_name(&input->settings));
        return EXIT_FAILED;
    }
    json_t *result = json_pack("{si sO ss? sO}", "schema", 1, "ranks", listing->ranks, "note",
                               is_empty ? NO_MEMORY : NULL, "captures", input->captures);
    if (as_json) {
        json_dumpf(result, stdout, JSON_INDENT(1));
        fputc('\n', stdout);
    } else {
        print_memory(input->memory, stdout, result);
    }
    json_decref(result);
    return verb_input_status(input);
}

static int answer(struct verb_input *input, bool as_json, struct error *error)
{
    struct memory_list listing = {input, json_array(), false};
    int status = list(&listing, as_json, error);
    json_decref(listing.ranks);
    return status;
}

int run_memory(struct memory *memory, int count, char *const *words)
{
    return run_plain_verb(memory, &(struct plain_verb){"memory", HELP, answer}, count, words);
}
