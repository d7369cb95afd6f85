#include "analyse/cli/verb.h"

#include "analyse/base/json.h"
#include "analyse/engine/load_digests.h"
#include "analyse/engine/open_input.h"
#include "analyse/engine/selection.h"
#include "analyse/engine/unpacked.h"
#include "export/terminal/terminal.h"

#include <stdlib.h>

#define MOST_THREADS 16

bool verb_input_configure(struct verb_input *input, struct memory *memory, const struct common_options *options,
                          const char *folder, struct error *error)
{
    *input = (struct verb_input){.memory = memory, .captures = json_array()};
    return apply_common_options(memory, options, folder, &input->settings, error);
}

static int compare_runs(const void *a, const void *b)
{
    const struct capture_run *left = a, *right = b;
    if (left->rank != right->rank)
        return (uint64_t)left->rank < (uint64_t)right->rank ? -1 : 1;
    return left->location < right->location ? -1 : left->location > right->location;
}

/* A server's records speak of all ranks, so --ranks keeps them even where it leaves none of the workers. */
static bool has_chosen_rank(const struct capture_runs *runs)
{
    for (const struct capture_run *run = runs->items; run < runs->items + runs->count; run++)
        if (!runs->unselected_count || !run->location->format || !run->location->format->accompany)
            return true;
    return false;
}

bool verb_input_find(struct verb_input *input, struct error *error)
{
    struct memory *memory = input->memory;
    const char *folder = input->settings.folder;
    struct opened_input opened;
    bool is_open = open_input(memory, folder, input->settings.scratch, &opened, error);
    if (opened.warning)
        print_message(memory, stderr, opened.warning);
    if (!is_open)
        return false;
    input->locations = opened.locations;
    input->runs = list_captures(memory, &input->settings, &input->locations);
    qsort(input->runs.items, input->runs.count, sizeof *input->runs.items, compare_runs);
    return has_chosen_rank(&input->runs) || error_set(error, "no capture in %s has a rank that --ranks names", folder);
}

void verb_input_close(struct verb_input *input)
{
    json_t *summary = json_pack("{so}", "captures", input->captures);
    print_warnings(input->memory, stderr, summary);
    json_decref(summary);
}

struct memory *verb_input_budget(const struct verb_input *input)
{
    return memory_create(
        &(struct memory_settings){input->settings.memory, input->settings.scratch, exit_exhausted, NULL});
}

static void count_visits(struct verb_input *input)
{
    for (; input->visited < json_array_size(input->captures); input->visited++) {
        const char *status = json_text_at(json_array_get(input->captures, input->visited), "status");
        input->failed += text_equal(status, "failed");
        input->damaged += text_equal(status, "partial");
    }
}

bool verb_input_load_jobs(struct verb_input *input, struct memory *memory, struct jobs *jobs, struct error *error)
{
    bool is_loaded = load_jobs(memory, &input->settings, &input->locations, jobs, input->captures, error);
    count_visits(input);
    return is_loaded &&
           (input->failed < input->visited || error_set(error, "no capture in %s can be read", input->settings.folder));
}

bool verb_input_visit(struct verb_input *input, const struct capture_run *run, const struct visit *visit,
                      struct error *error)
{
    struct memory *memory = verb_input_budget(input);
    struct capture capture;
    bool is_open = open_with_options(&capture, memory, run->location, &input->settings, error), succeeded = true;
    if (is_open) {
        capture.facts.traits = (capture.facts.traits & ~visit->ignored_traits) | input->added_traits;
        struct plan_request request = {.capture = &capture,
                                       .exports = visit->export,
                                       .export_count = visit->export != NULL,
                                       .kept_tables = visit->kept_tables,
                                       .threads = MIN(input->settings.threads, MOST_THREADS)};
        struct profile profile;
        succeeded = plan_run(&request, &profile, error);
        if (succeeded && visit->look)
            visit->look(visit->context, &capture, &profile);
        profile_free(&profile);
    }
    json_array_append_new(input->captures, describe_reading(&capture, is_open ? NULL : error->text));
    count_visits(input);
    capture_close(&capture);
    memory_destroy(memory);
    return succeeded;
}

bool verb_input_visit_all(struct verb_input *input, const struct visit *visit, struct error *error)
{
    for (size_t i = 0; i < input->runs.count; i++)
        if (!verb_input_visit(input, &input->runs.items[i], visit, error))
            return false;
    return input->failed < input->visited || error_set(error, "no capture in %s can be read", input->settings.folder);
}

int verb_input_status(const struct verb_input *input)
{
    return input->failed || input->damaged ? EXIT_PARTIAL : EXIT_COMPLETE;
}

int run_plain_verb(struct memory *memory, const struct plain_verb *verb, int count, char *const *words)
{
    struct common_options common = {0};
    const struct option_row options[] = {COMMON_OPTIONS(common), {0}};
    struct operands operands = {0};
    struct error error;
    if (!parse_arguments(count, words, options, 1, &operands, &error))
        return usage_error(memory, verb->name, &error);
    if (common.help) {
        fputs(verb->help, stdout);
        return EXIT_COMPLETE;
    }
    struct verb_input input;
    int status = EXIT_FAILED;
    if (!verb_input_configure(&input, memory, &common, operands.items[0], &error))
        status = usage_error(memory, verb->name, &error);
    else if (verb_input_find(&input, &error))
        status = verb->answer(&input, common.json, &error);
    verb_input_close(&input);
    return status == EXIT_FAILED ? failure(memory, error.text) : status;
}
