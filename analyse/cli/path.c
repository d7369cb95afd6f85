/* npuanalyse path: the critical path through the ranks, and what a change would gain. */
#include "analyse/base/json.h"
#include "analyse/cli/commands.h"
#include "analyse/cli/verb.h"
#include "analyse/engine/selection.h"
#include "analyse/replay/what_if.h"
#include "export/json/path_json.h"
#include "export/terminal/path_text.h"

static const char HELP[] =
    "Usage: npuanalyse path INPUT [--what-if CHANGE]... [options]\n"
    "Shows the critical path of a step through all ranks. With changes, it replays the steps, and says how long they\n"
    "would take and what would limit them next. It writes no file.\n\n"
    "  --what-if CHANGE   multiply durations, on every rank or with @RANK on one: kernel:TYPE=0.5, host=0.5@3,\n"
    "                     communication=0, link:2-7=0.25, or function:TEXT=0 for the host's time inside the\n"
    "                     functions and operators whose name holds TEXT\n" COMMON_HELP;

struct question {
    struct verb_input input;
    struct what_if what_ifs[MOST_REPEATS];
    unsigned marks[MOST_REPEATS];            /* of each that is about a function */
    const char *functions[MOST_REPEATS + 1]; /* NULL behind the last */
    size_t count;
};

static bool read_what_ifs(struct question *question, const struct repeated_values *texts, struct error *error)
{
    size_t functions = 0;
    for (; question->count < texts->count; question->count++) {
        struct what_if *what_if = &question->what_ifs[question->count];
        if (!parse_what_if(question->input.memory, texts->items[question->count], what_if, error))
            return false;
        if (what_if->subject != OF_FUNCTION)
            continue;
        question->marks[question->count] = 1U << functions;
        question->functions[functions++] = what_if->name;
    }
    question->input.settings.marked_functions = functions ? question->functions : NULL;
    return true;
}

/* NULL if a change names what the job does not have. */
static json_t *answer_job(const struct question *question, const struct job *job, struct job_graph *graph,
                          struct error *error)
{
    struct change changes[MOST_REPEATS * CHANGES_OF_A_WHAT_IF];
    size_t count = 0;
    for (size_t i = 0; i < question->count; i++)
        if (!apply_what_if(job, graph, &question->what_ifs[i], question->marks[i], changes, &count, error))
            return NULL;
    struct critical_path path = find_critical_path(graph, NULL, 0), changed = {0};
    if (question->count && path.is_reliable)
        changed = find_critical_path(graph, changes, count);
    json_t *answer = describe_path(job, &path, changed.entries ? &changed : NULL), *texts = json_array();
    for (size_t i = 0; i < question->count; i++)
        json_array_append_new(texts, json_of_bytes(job->memory, question->what_ifs[i].text));
    json_object_set_new(answer, "changes", texts);
    critical_path_free(&path);
    critical_path_free(&changed);
    return answer;
}

static void explain_no_steps(const struct verb_input *input, struct error *error)
{
    if (*input->settings.selection_text)
        error_set(error, "no whole step in %s is in %s", input->settings.folder, selection_name(&input->settings));
    else
        error_set(error, "%s has no timeline of a whole step that all its ranks share, so there is no path",
                  input->settings.folder);
}

/* Of several jobs, those that a change does not fit are passed over. Without any answer, `error` says why. */
static json_t *answer_jobs(const struct question *question, const struct jobs *jobs, struct error *error)
{
    json_t *answers = json_array();
    explain_no_steps(&question->input, error);
    for (const struct job *job = jobs->items; job < jobs->items + jobs->count; job++) {
        struct job_graph *graph = join_graphs(job, WHOLE_STEPS);
        json_t *answer = graph ? answer_job(question, job, graph, error) : NULL;
        if (answer && jobs->count > 1)
            json_object_set_new(answer, "job", json_of_bytes(job->memory, job->name));
        if (answer)
            json_array_append_new(answers, answer);
        job_graph_free(graph);
    }
    return answers;
}

static void print_result(const struct verb_input *input, json_t *answers, bool as_json)
{
    for (size_t i = 0; !as_json && i < json_array_size(answers); i++) {
        fputs(i ? "\n" : "", stdout);
        print_path(input->memory, stdout, json_array_get(answers, i));
    }
    if (!as_json)
        return;
    json_t *result = json_pack("{si}", "schema", 1);
    json_object_update(result, json_array_get(answers, 0));
    json_array_remove(answers, 0);
    json_object_set(result, "other_jobs", answers);
    json_object_set(result, "captures", input->captures);
    json_dumpf(result, stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
    fputc('\n', stdout);
    json_decref(result);
}

static int answer(struct question *question, bool as_json, struct error *error)
{
    struct verb_input *input = &question->input;
    struct memory *memory = verb_input_budget(input);
    struct jobs jobs = {0};
    json_t *answers = verb_input_load_jobs(input, memory, &jobs, error) ? answer_jobs(question, &jobs, error) : NULL;
    bool has_answer = json_array_size(answers) > 0;
    if (has_answer)
        print_result(input, answers, as_json);
    json_decref(answers);
    memory_destroy(memory);
    return !has_answer ? EXIT_FAILED : input->failed || input->damaged ? EXIT_PARTIAL : EXIT_COMPLETE;
}

int run_path(struct memory *memory, int count, char *const *words)
{
    struct common_options common = {0};
    struct repeated_values texts = {0};
    const struct option_row options[] = {
        {"what-if", .values = &texts}, {"what_if", .values = &texts}, COMMON_OPTIONS(common), {0}};
    struct operands operands = {0};
    struct error error;
    if (!parse_arguments(count, words, options, 1, &operands, &error))
        return usage_error(memory, "path", &error);
    if (common.help) {
        fputs(HELP, stdout);
        return EXIT_COMPLETE;
    }
    struct question question = {.count = 0};
    int status = EXIT_FAILED;
    if (!verb_input_configure(&question.input, memory, &common, operands.items[0], &error) ||
        !read_what_ifs(&question, &texts, &error))
        status = usage_error(memory, "path", &error);
    else if (verb_input_find(&question.input, &error))
        status = answer(&question, common.json, &error);
    verb_input_close(&question.input);
    return status == EXIT_FAILED ? failure(memory, error.text) : status;
}
