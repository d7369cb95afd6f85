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
    struct verb_input input;
    json_t *ranks;
    bool has_records; /* also such as are not selected */
};

static void take_memory(void *context, const struct capture *capture, const struct profile *profile)
{
    (void)capture;
    struct memory_list *listing = context;
    listing->has_records |= profile->memory_search->count > 0;
    list_memory(profile, json_array_size(listing->input.captures), listing->ranks);
}

static int answer(struct memory_list *listing, bool as_json, struct error *error)
{
    struct verb_input *input = &listing->input;
    struct visit visit = {.kept_tables = LISTED_MEMORY_TABLES, .look = take_memory, .context = listing};
    for (size_t i = 0; i < input->runs.count; i++)
        if (!verb_input_visit(input, &input->runs.items[i], &visit, error))
            return EXIT_FAILED;
    if (input->failed == input->visited) {
        error_set(error, "no capture in %s can be read", input->settings.folder);
        return EXIT_FAILED;
    }
    bool is_empty = !json_array_size(listing->ranks);
    if (is_empty && listing->has_records && *input->settings.selection_text) {
        error_set(error, "no memory record in %s is in %s", input->settings.folder, selection_name(&input->settings));
        return EXIT_FAILED;
    }
    json_t *result = json_pack("{si sO ss? sO}", "schema", 1, "ranks", listing->ranks, "note", is_empty ? NO_MEMORY : NULL,
                               "captures", input->captures);
    if (as_json) {
        json_dumpf(result, stdout, JSON_INDENT(1));
        fputc('\n', stdout);
    } else {
        print_memory(input->memory, stdout, result);
    }
    json_decref(result);
    return input->failed || input->damaged ? EXIT_PARTIAL : EXIT_COMPLETE;
}

int run_memory(struct memory *memory, int count, char *const *words)
{
    struct common_options common = {0};
    const struct option_row options[] = {COMMON_OPTIONS(common), {0}};
    struct operands operands = {0};
    struct error error;
    if (!parse_arguments(count, words, options, 1, &operands, &error))
        return usage_error(memory, "memory", &error);
    if (common.help) {
        fputs(HELP, stdout);
        return EXIT_COMPLETE;
    }
    struct memory_list listing = {.ranks = json_array()};
    int status = EXIT_FAILED;
    if (!verb_input_configure(&listing.input, memory, &common, operands.items[0], &error))
        status = usage_error(memory, "memory", &error);
    else if (verb_input_find(&listing.input, &error))
        status = answer(&listing, common.json, &error);
    verb_input_close(&listing.input);
    json_decref(listing.ranks);
    return status == EXIT_FAILED ? failure(memory, error.text) : status;
}
