#include "analyse/input/collected/outcomes.h"

#include "analyse/base/json.h"
#include "schemas/capture_format.h"

#define SUFFIX ".json"

enum { CAPTURED, EMPTY, FAILED };

static const struct {
    const char *name;
    enum problem problem;
} STATES[] = {[CAPTURED] = {CAPTURE_OUTCOME_CAPTURED, PROBLEM_captured_source},
              [EMPTY] = {CAPTURE_OUTCOME_EMPTY, PROBLEM_empty_source},
              [FAILED] = {CAPTURE_OUTCOME_FAILED, PROBLEM_failed_source}};

/* A problem is shown with its first place only, so the sources of one state share an entry. */
static void add(struct outcomes *outcomes, size_t state, const char *text)
{
    const char *before = outcomes->states[state].text;
    if (before && strstr(before, text))
        return;
    outcomes->states[state].count++;
    outcomes->states[state].text =
        memory_printf(outcomes->capture->memory, "%s%s%s", before ? before : CAPTURE_OUTCOME_PREFIX "*" SUFFIX,
                      before ? "; " : ": ", text);
}

static bool is_of_job(const char *source)
{
    return text_equal(source, "acl") || text_equal(source, "mspti") || text_equal(source, "torch") ||
           text_equal(source, "perf");
}

void outcomes_add(struct outcomes *outcomes, const char *folder, const struct listing *listing, bool of_own_session)
{
    struct memory *memory = outcomes->capture->memory;
    for (size_t i = 0; i < listing->count; i++) {
        const char *name = listing->names[i];
        if (!starts_with(name, CAPTURE_OUTCOME_PREFIX) || !ends_with(name, SUFFIX))
            continue;
        const char *rest = name + strlen(CAPTURE_OUTCOME_PREFIX);
        const char *source = memory_printf(memory, "%.*s", (int)(strlen(rest) - strlen(SUFFIX)), rest);
        if (!of_own_session && is_of_job(source))
            continue;
        struct error ignored;
        const char *path = path_join(memory, folder, name);
        json_t *outcome = read_json_file(memory, path, &ignored);
        problems_raise(outcomes->capture->problem_log, PROBLEM_unreadable_file, !outcome, path);
        for (size_t state = 0; state < COUNT_OF(STATES); state++)
            if (text_equal(json_text_at(outcome, "state"), STATES[state].name))
                add(outcomes, state, memory_printf(memory, "%s: %.1000s", source, json_text_at(outcome, "text")));
        json_decref(outcome);
    }
}

void outcomes_raise(struct outcomes *outcomes, const json_t *warnings)
{
    if (!outcomes->states[FAILED].count && json_array_size(warnings)) {
        const char *first = json_string_value(json_array_get(warnings, 0));
        outcomes->states[FAILED].count = json_array_size(warnings);
        outcomes->states[FAILED].text =
            memory_printf(outcomes->capture->memory, CAPTURE_MANIFEST_FILE ": %.1000s", first ? first : "");
    }
    for (size_t state = 0; state < COUNT_OF(STATES); state++)
        problems_raise(outcomes->capture->problem_log, STATES[state].problem, outcomes->states[state].count,
                       outcomes->states[state].text);
}
