/*
 * What --steps or --time keeps. The device runs behind the host, so a step keeps two stretches: its own bounds for the
 * host's records, and its extent for the device's.
 */
#include "analyse/model/passes.h"
#include "analyse/model/steps.h"

static void keep_steps(struct profile *profile)
{
    const struct step_table *steps = profile->step;
    const struct step_extent_table *extents = profile->step_extent;
    struct selection_table *selection = profile->selection;
    bool follows_kept_step = false;
    for (row_id step = 0; step < steps->count; step++) {
        struct selection_row row = {steps->host_start[step], steps->host_end[step], extents->start[step],
                                    extents->end[step]};
        bool is_kept = is_chosen_step(profile, step);
        /* What lies between two neighbouring steps is kept too. */
        if (is_kept && follows_kept_step) {
            selection->host_end[selection->count - 1] = MAX(selection->host_end[selection->count - 1], row.host_end);
            selection->end[selection->count - 1] = MAX(selection->end[selection->count - 1], row.end);
        } else if (is_kept) {
            row.start = MAX(row.start, selection->count ? selection->end[selection->count - 1] : 0);
            selection_add(selection, row);
        }
        follows_kept_step = is_kept;
    }
    problems_raise(profile->problem_log, PROBLEM_no_step_selected, !selection->count, NULL);
}

/* A trace of torch.profiler, or a capture of the CPU alone, may not say when it began. */
static int64_t capture_start(const struct profile *profile)
{
    if (profile->facts->start)
        return profile->facts->start;
    return profile->op->count ? profile->op->start[0] : profile->task->count ? profile->task->start[0] : 0;
}

static void keep_time(struct profile *profile)
{
    int64_t origin = capture_start(profile), start = origin + profile->facts->time.start,
            end = origin + profile->facts->time.end;
    if (profile->facts->end == NO_INTEGER || start < profile->facts->end)
        selection_add(profile->selection, (struct selection_row){start, end, start, end});
    problems_raise(profile->problem_log, PROBLEM_no_time_selected, !profile->selection->count, NULL);
}

void link_selection(struct profile *profile)
{
    (profile->facts->time.end ? keep_time : keep_steps)(profile);
}
