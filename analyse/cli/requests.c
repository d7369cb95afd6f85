/* npuanalyse requests: an inference server's requests and batches, joined with its workers' device captures. */
#include "analyse/base/json.h"
#include "analyse/cli/commands.h"
#include "analyse/cli/verb.h"
#include "analyse/engine/open_input.h"
#include "analyse/engine/selection.h"
#include "analyse/input/service/open.h"
#include "analyse/serving/explain.h"
#include "export/json/requests_json.h"
#include "export/terminal/requests_text.h"
#include "export/terminal/terminal.h"

#define JSON_OPENING "{\"schema\": 1,\n \"requests\": ["

static const char HELP[] =
    "Usage: npuanalyse requests INPUT [options]\n"
    "Gives each request's queue time, time to first token, time per output token and total, from the databases of\n"
    "msServiceProfiler (ms_service_*.db) in INPUT. With the workers' device captures beside them, it also gives each\n"
    "batch's device time. --ranks chooses among those captures, and a step is a batch. It writes no "
    "file.\n\n" COMMON_HELP;

struct inquiry {
    struct verb_input *input;
    bool as_json;
    struct device_times device_times;
    json_t *servers;
    /* Requests are printed as they come. Batches wait for the last server, in a budget that may spill. */
    struct json_list requests, batches;
};

static void take_device_times(void *context, const struct capture *capture, const struct profile *profile)
{
    (void)capture;
    device_times_add(&((struct inquiry *)context)->device_times, profile->batch_device_time);
}

static void take_server(void *context, const struct capture *capture, const struct profile *profile)
{
    struct inquiry *inquiry = context;
    if (!profile->server->count)
        return;
    struct explanation explanation = explain_requests(profile, &inquiry->device_times);
    size_t number = json_array_size(inquiry->servers);
    json_t *server = describe_location(profile->memory, capture->location);
    json_absorb(server, describe_server(profile));
    json_object_set_new(server, "notes", problems_list(capture->problem_log, false));
    add_explanation(server, profile, &explanation);
    json_array_append_new(inquiry->servers, server);
    if (!inquiry->as_json)
        return;
    fputs(number ? "" : JSON_OPENING, stdout);
    list_requests(&inquiry->requests, profile, &explanation, number);
    list_batches(&inquiry->batches, profile, &explanation, number);
}

/* The servers, or the other captures. Returns how many there are. */
static size_t visit_all(struct inquiry *inquiry, bool servers, const struct visit *visit, struct error *error)
{
    const struct capture_runs *runs = &inquiry->input->runs;
    size_t count = 0;
    for (const struct capture_run *run = runs->items; run < runs->items + runs->count; run++) {
        if (is_server(run->location) != servers)
            continue;
        count++;
        if (visit)
            verb_input_visit(inquiry->input, run, visit, error);
    }
    return count;
}

static bool ask(struct inquiry *inquiry, struct error *error)
{
    struct verb_input *input = inquiry->input;
    const char *folder = input->settings.folder;
    size_t servers = visit_all(inquiry, true, NULL, error);
    if (!servers)
        return error_set(error, "%s has no database of msServiceProfiler (ms_service_*.db), which records the requests",
                         folder);
    visit_all(inquiry, false, &(struct visit){NULL, "batch_device_time", 0, take_device_times, inquiry}, error);
    size_t failed_before = input->failed;
    visit_all(inquiry, true,
              &(struct visit){NULL, "service_process " SERVER_TABLES " " EXPLAINED_TABLES, 0, take_server, inquiry},
              error);
    if (json_array_size(inquiry->servers))
        return true;
    if (input->failed - failed_before == servers)
        return error_set(error, "no database of msServiceProfiler in %s can be read", folder);
    if (*input->settings.selection_text)
        return error_set(error, "no request or batch in %s is in %s", folder, selection_name(&input->settings));
    return error_set(error, "the databases in %s record no request and no batch", folder);
}

static void finish_json(struct inquiry *inquiry)
{
    json_list_drain(&inquiry->requests, stdout);
    fputs("],\n \"batches\": [", stdout);
    json_list_drain(&inquiry->batches, stdout);
    fputs("],\n \"servers\": ", stdout);
    json_dumpf(inquiry->servers, stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
    fputs(",\n \"captures\": ", stdout);
    json_dumpf(inquiry->input->captures, stdout, JSON_INDENT(1));
    fputs("}\n", stdout);
}

static int answer(struct verb_input *input, bool as_json, struct error *error)
{
    struct inquiry inquiry = {.input = input, .as_json = as_json, .servers = json_array()};
    struct memory *budget = verb_input_budget(input);
    inquiry.device_times.places.memory = inquiry.batches.text.memory = budget;
    inquiry.requests = (struct json_list){{.memory = input->memory}, stdout, 0};
    bool has_answer = ask(&inquiry, error);
    if (has_answer && as_json)
        finish_json(&inquiry);
    else if (has_answer)
        print_servers(input->memory, stdout, inquiry.servers);
    memory_destroy(budget);
    json_decref(inquiry.servers);
    return has_answer ? verb_input_status(input) : EXIT_FAILED;
}

int run_requests(struct memory *memory, int count, char *const *words)
{
    return run_plain_verb(memory, &(struct plain_verb){"requests", HELP, answer}, count, words);
}
