#include "analyse/engine/selection.h"

#include "analyse/engine/plan.h"

bool open_with_options(struct capture *capture, struct memory *memory, const struct capture_location *location,
                       const struct run_options *options, struct error *error)
{
    if (!capture_open(capture, memory, location, error))
        return false;
    capture->facts.steps = options->steps;
    capture->facts.time = options->time;
    capture->facts.marked_functions = options->marked_functions;
    capture->facts.peaks = options->peaks;
    capture->facts.traits |= *options->selection_text ? TRAIT_SELECTION : 0;
    return true;
}

const char *selection_name(const struct run_options *options)
{
    return options->time.end ? "the time that --time names" : "a step that --steps names";
}

static bool has_chosen_step(const struct profile *profile)
{
    for (row_id step = 0; step < profile->step->count; step++) {
        const char *label = text_of(profile, profile->step->label[step]);
        uint64_t number;
        if (parse_unsigned(label, strlen(label), &number) && ranges_hold(&profile->facts->steps, number))
            return true;
    }
    return false;
}

/* For a capture that does not say when it began or ended. One of samples alone is not judged. */
static bool reaches_chosen_time(const struct profile *profile)
{
    if (!profile->selection->count)
        return false;
    int64_t start = profile->selection->host_start[0];
    bool reaches = !profile->op->count && !profile->task->count;
    for (row_id op = profile->op->count; !reaches && op--;)
        reaches = profile->op->end[op] >= start;
    for (row_id task = profile->task->count; !reaches && task--;)
        reaches = profile->task->end[task] >= start;
    return reaches;
}

bool has_chosen_batch(const struct profile *profile)
{
    return profile->served_batch->count &&
           memchr(profile->served_batch->is_selected, true, profile->served_batch->count);
}

static bool find_match(const struct capture *capture, unsigned threads, bool *has_match, struct error *error)
{
    const struct facts *facts = &capture->facts;
    if (facts->time.end && facts->start && facts->end != NO_INTEGER) {
        *has_match = facts->start + facts->time.start < facts->end;
        return true;
    }
    struct profile profile;
    bool is_server = facts->traits & TRAIT_SERVER;
    bool decoded = plan_run(&(struct plan_request){capture,
                                                   .kept_tables = is_server         ? "served_batch"
                                                                  : facts->time.end ? "selection op task"
                                                                                    : "step",
                                                   .threads = threads},
                            &profile, error);
    *has_match = decoded && (is_server         ? has_chosen_batch
                             : facts->time.end ? reaches_chosen_time
                                               : has_chosen_step)(&profile);
    profile_free(&profile);
    return decoded;
}

bool check_selection(struct memory *memory, const struct run_options *options, const struct capture_location *location,
                     unsigned threads, bool *selects_nothing, struct error *error)
{
    *selects_nothing = false;
    if (!*options->selection_text)
        return true;
    struct memory *own = memory_create_like(memory);
    struct capture capture;
    bool has_match = false;
    bool checked = open_with_options(&capture, own, location, options, error) &&
                   find_match(&capture, MIN(threads, 2), &has_match, error);
    if (checked && !has_match && problems_include_damage(capture.problem_log))
        checked = error_set(error, "%s is damaged, and what is left does not have %s", location->path,
                            selection_name(options));
    *selects_nothing = checked && !has_match;
    capture_close(&capture);
    memory_destroy(own);
    return checked;
}
