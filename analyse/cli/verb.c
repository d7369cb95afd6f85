#include "analyse/cli/verb.h"

#include "analyse/base/json.h"
#include "analyse/engine/selection.h"
#include "export/terminal/terminal.h"

#include <stdlib.h>
#include <unistd.h>

#define MOST_THREADS 16

/* The main command's parser checks them, so that they have the same defaults and messages. */
bool reading_configure(struct reading *reading, struct memory *memory, const struct common_options *options,
                       const char *folder, struct error *error)
{
    *reading = (struct reading){.memory = memory, .captures = json_array()};
    const char *typed[][2] = {{"--ranks", options->ranks},
                              {"--steps", options->steps},
                              {"--time", options->time},
                              {"-j", options->jobs},
                              {"--memory", options->memory},
                              {"--scratch", options->scratch},
                              {"--", folder}};
    char *words[2 * COUNT_OF(typed)];
    int count = 0;
    for (size_t i = 0; i < COUNT_OF(typed); i++)
        for (size_t part = 0; typed[i][1] && part < 2; part++)
            words[count++] = memory_printf(memory, "%s", typed[i][part]);
    return parse_settings(memory, count, words, &reading->settings, error);
}

static int compare_runs(const void *a, const void *b)
{
    const struct capture_run *left = a, *right = b;
    if (left->rank != right->rank)
        return (uint64_t)left->rank < (uint64_t)right->rank ? -1 : 1;
    return left->site < right->site ? -1 : left->site > right->site;
}

bool reading_find(struct reading *reading, struct error *error)
{
    struct memory *memory = reading->memory;
    const char *folder = reading->settings.folder;
    if (!find_captures(memory, folder, &reading->sites, error))
        return false;
    if (!reading->sites.count)
        return error_set(error, "no capture found in %s: expected raw data or the vendor's databases, at any depth",
                         folder);
    reading->runs = survey_captures(memory, &reading->settings, &reading->sites);
    qsort(reading->runs.items, reading->runs.count, sizeof *reading->runs.items, compare_runs);
    return reading->runs.count || error_set(error, "no capture in %s has a rank that --ranks names", folder);
}

void reading_close(struct reading *reading)
{
    json_t *summary = json_pack("{so}", "captures", reading->captures);
    print_warnings(reading->memory, stderr, summary);
    json_decref(summary);
}

static void give_up(void *context, const char *cause)
{
    (void)context;
    fprintf(stderr, "npuanalyse: %s\n", cause);
    _exit(EXIT_FAILED);
}

struct memory *reading_budget(const struct reading *reading)
{
    return memory_create(&(struct memory_settings){reading->settings.memory, reading->settings.scratch, give_up, NULL});
}

/* `failure` is NULL if it was read. */
static void record_visit(struct reading *reading, const struct capture *capture, const char *failure)
{
    bool is_damaged = !failure && diagnostics_found_damage(capture->diagnostics);
    json_t *entry = json_pack("{so so ss so}", "path", json_of_bytes(capture->memory, capture->site->path), "rank",
                              capture->facts.rank < 0 ? json_null() : json_integer(capture->facts.rank), "status",
                              failure      ? "failed"
                              : is_damaged ? "partial"
                                           : "complete",
                              "problems", diagnostics_problems(capture->diagnostics, true));
    if (failure)
        json_object_set_new(entry, "error", json_of_bytes(capture->memory, failure));
    json_array_append_new(reading->captures, entry);
    reading->visited++;
    reading->failed += failure != NULL;
    reading->damaged += is_damaged;
}

bool reading_visit(struct reading *reading, const struct capture_run *run, const struct visit *visit,
                   struct error *error)
{
    struct memory *memory = reading_budget(reading);
    struct capture capture;
    bool is_open = open_with_settings(&capture, memory, run->site, &reading->settings, error), succeeded = true;
    if (is_open) {
        capture.facts.traits &= ~visit->ignored_traits;
        struct plan_request request = {.capture = &capture,
                                       .exports = visit->export,
                                       .export_count = visit->export != NULL,
                                       .kept_tables = visit->kept_tables,
                                       .threads = MIN(reading->settings.jobs, MOST_THREADS)};
        struct profile profile;
        succeeded = plan_run(&request, &profile, error);
        if (succeeded && visit->look)
            visit->look(visit->context, &capture, &profile);
        profile_free(&profile);
    }
    record_visit(reading, &capture, is_open ? NULL : error->text);
    capture_close(&capture);
    memory_destroy(memory);
    return succeeded;
}
