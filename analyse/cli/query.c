/* npuanalyse query: SQL over flat tables of all ranks. */
#include "analyse/cli/commands.h"
#include "analyse/cli/verb.h"
#include "analyse/engine/load_digests.h"
#include "analyse/engine/selection.h"
#include "analyse/findings/find.h"
#include "export/query/result.h"
#include "export/query/sql.h"
#include "export/terminal/terminal.h"

#include <unistd.h>

static const char HELP[] =
    "Usage: npuanalyse query INPUT SQL [options]\n"
    "Runs one SELECT of SQLite over the ranks, steps, kernels, copies, collectives, operators, calls, allocations,\n"
    "requests, batches and findings of INPUT. Times are integer ns. It prints a table on a terminal and CSV into a "
    "pipe,\n"
    "and writes no file. Without SQL it lists the tables and their columns.\n\n" PEAK_HELP COMMON_HELP;

struct inquiry {
    struct verb_input input;
    struct store store;
    struct sql sql;
    const struct capture_run *run; /* which is being visited */
    bool selects_any, lacks_rank, lacks_tasks;
};

static size_t one_step(const struct output *output)
{
    (void)output;
    return 1;
}

static bool wants_findings(const struct store *store)
{
    bool wants = false;
    for (size_t i = 0; i < store->table_count; i++)
        wants |= store->tables[i].is_wanted && store->tables[i].flat->is_of_jobs;
    return wants;
}

static bool wants_device_work(const struct store *store)
{
    bool wants = false;
    for (size_t i = 0; i < store->table_count; i++)
        wants |= store->tables[i].is_wanted && store->tables[i].flat->rows.device_time;
    return wants;
}

/* Findings are made apart, from digests; `loss` is read here so that the damage behind them is reported. */
static void declare_columns(const struct output *output, size_t step, unsigned traits, struct table_set *reads)
{
    (void)step;
    store_declare(output->views, traits, reads);
    table_set_add(reads, !(traits & TRAIT_SELECTION) ? NULL : traits & TRAIT_SERVER ? "served_batch" : "selection");
    table_set_add(reads, wants_findings(output->views) ? "loss" : NULL);
    table_set_add(reads, wants_device_work(output->views) ? "input_gap" : NULL);
}

static bool take_rows(struct export *export, size_t step, struct error *error)
{
    (void)step, (void)error;
    struct inquiry *inquiry = export->state;
    const struct profile *profile = export->profile;
    struct row_source source = {inquiry->run - inquiry->input.runs.items, profile->facts->rank,
                                inquiry->run->location->relative};
    store_add(&inquiry->store, profile, &source, false);
    inquiry->lacks_rank |= source.rank < 0 && !has_trait(profile, TRAIT_SERVER);
    inquiry->lacks_tasks |=
        wants_device_work(&inquiry->store) && profile->input_gap->count && *profile->input_gap->gaps & GAP_TIMELINE;
    inquiry->selects_any |= !has_trait(profile, TRAIT_SELECTION) ||
                            (has_trait(profile, TRAIT_SERVER) ? has_chosen_batch(profile) : profile->selection->count);
    return true;
}

static bool take_captures(struct inquiry *inquiry, struct error *error)
{
    static const struct writer STORE_WRITER = {one_step, declare_columns, take_rows, NULL, NULL};
    struct verb_input *input = &inquiry->input;
    const struct output output = {.key = "query", .writer = &STORE_WRITER, .views = &inquiry->store};
    input->added_traits = TRAIT_EVERY_CLASS;
    for (size_t i = 0; i < input->runs.count; i++) {
        inquiry->run = &input->runs.items[i];
        struct export export = {.output = &output, .state = inquiry};
        struct visit visit = {.export = &export};
        if (!verb_input_visit(input, inquiry->run, &visit, error))
            return false;
    }
    if (input->failed == input->visited)
        return error_set(error, "no capture in %s can be read", input->settings.folder);
    return inquiry->selects_any ||
           error_set(error, "no capture in %s has %s", input->settings.folder, selection_name(&input->settings));
}

static bool take_findings(struct inquiry *inquiry, struct error *error)
{
    const struct verb_input *input = &inquiry->input;
    struct memory *memory = verb_input_budget(input);
    struct jobs jobs = {0};
    bool loaded = load_jobs(memory, &input->settings, &input->locations, &jobs, NULL, error);
    for (const struct job *job = jobs.items; loaded && job < jobs.items + jobs.count; job++) {
        struct profile found = {memory, job->strings, job->ranks->profile.facts, .finding = diagnose(job).findings};
        store_add(&inquiry->store, &found, &(struct row_source){.path = jobs.count > 1 ? job->name : ""}, true);
    }
    memory_destroy(memory);
    return loaded;
}

/* What would make the rows mislead goes to stderr, and into the JSON. */
static json_t *warn_of_limits(const struct inquiry *inquiry)
{
    const char *const warnings[] = {
        inquiry->sql.compares_rank && inquiry->lacks_rank
            ? "a capture has no rank, so comparing rank drops its rows; use the column capture"
            : NULL,
        inquiry->lacks_tasks
            ? "a capture has only totals or an excerpt of its kernels and collectives, so the rows are not "
              "all that ran; npuanalyse kernels uses the totals"
            : NULL};
    json_t *limits = json_array();
    for (size_t i = 0; i < COUNT_OF(warnings); i++) {
        if (!warnings[i])
            continue;
        struct memory *memory = inquiry->input.memory;
        print_message(memory, stderr, memory_printf(memory, "warning: %s", warnings[i]));
        json_array_append_new(limits, json_string(warnings[i]));
    }
    return limits;
}

static void print_member(const char *name, const json_t *value)
{
    printf(",\n \"%s\": ", name);
    json_dumpf(value, stdout, JSON_INDENT(1));
}

static int answer(struct inquiry *inquiry, const char *text, bool as_json, struct error *error)
{
    struct verb_input *input = &inquiry->input;
    struct store *store = &inquiry->store;
    if (!sql_open(&inquiry->sql, store, input->settings.scratch, error))
        return EXIT_FAILED;
    if (!sql_prepare(&inquiry->sql, text, error))
        return EXIT_USAGE;
    if (!verb_input_find(input, error) || !take_captures(inquiry, error) ||
        (wants_findings(store) && !take_findings(inquiry, error)))
        return EXIT_FAILED;
    store_finish(store);
    enum result_form form = as_json ? RESULT_JSON : isatty(STDOUT_FILENO) ? RESULT_TABLE : RESULT_CSV;
    if (!sql_prepare(&inquiry->sql, text, error) ||
        !print_result_rows(store->memory, inquiry->sql.statement, form, stdout, error))
        return EXIT_FAILED;
    json_t *limits = warn_of_limits(inquiry);
    if (as_json) {
        print_member("limits", limits);
        print_member("captures", input->captures);
        fputs("}\n", stdout);
    }
    json_decref(limits);
    return input->failed || input->damaged ? EXIT_PARTIAL : EXIT_COMPLETE;
}

static int list_tables(struct memory *memory, const char *input, bool as_json)
{
    if (input && access(input, F_OK) != 0) {
        struct error error;
        error_set(&error, "there is no folder or file %s; the input comes before the SQL", input);
        return usage_error(memory, "query", &error);
    }
    print_flat_tables(memory, as_json, stdout);
    fputs(as_json ? ",\n \"captures\": []}\n" : "", stdout);
    return EXIT_COMPLETE;
}

int run_query(struct memory *memory, int count, char *const *words)
{
    struct common_options common = {0};
    const struct option_row options[] = {PEAK_OPTIONS(common), COMMON_OPTIONS(common), {0}};
    struct operands operands = {0};
    struct error error;
    if (!parse_arguments(count, words, options, 2, &operands, &error))
        return usage_error(memory, "query", &error);
    if (common.help) {
        fputs(HELP, stdout);
        return EXIT_COMPLETE;
    }
    if (!operands.items[1])
        return list_tables(memory, operands.items[0], common.json);
    struct inquiry inquiry = {0};
    int status = EXIT_USAGE;
    if (verb_input_configure(&inquiry.input, memory, &common, operands.items[0], &error)) {
        inquiry.store = store_empty(verb_input_budget(&inquiry.input));
        status = answer(&inquiry, operands.items[1], common.json, &error);
        sql_close(&inquiry.sql);
        memory_destroy(inquiry.store.memory);
    }
    verb_input_close(&inquiry.input);
    return status == EXIT_USAGE    ? usage_error(memory, "query", &error)
           : status == EXIT_FAILED ? failure(memory, error.text)
                                   : status;
}
