/* Finds the profiler's steps, and when the device worked for each. */
#include "analyse/model/passes.h"
#include "analyse/model/sort.h"
#include "analyse/model/step_finder.h"

void link_steps(struct profile *profile)
{
    const struct op_table *ops = profile->op;
    struct key_map labels = {.memory = profile->memory};
    for (row_id op = 0; op < ops->count; op++) {
        /* A step may lie within a range of the user's, but not within another step. */
        if (profile->step->count && ops->end[op] <= profile->step->host_end[profile->step->count - 1])
            continue;
        string_id *label = key_map_at(&labels, ops->name[op]);
        if (*label == KEY_ABSENT) {
            const char *name = text_of(profile, ops->name[op]);
            *label = strstr(name, "ProfilerStep#") ? intern(profile, strrchr(name, '#') + 1) : NO_STRING;
        }
        if (*label != NO_STRING)
            step_add(profile->step, (struct step_row){*label, ops->start[op], ops->end[op], op});
    }
    key_map_free(&labels);
}

/* As for the vendor, only a step's first and last launch count; the order is that of the queue, if there is one. */
struct extent {
    bool has_launched;
    int64_t lowest, highest;
    row_id first, last; /* rows of launch_work */
};

static void find_extents(const struct profile *profile, const struct step_finder *steps, struct extent *extents)
{
    const struct dispatch_table *dispatches = profile->dispatch;
    for (row_id enqueue = 0; enqueue < profile->enqueue->count; enqueue++) {
        row_id step =
            profile->enqueue_owner->op[enqueue] == NO_ROW ? NO_ROW : step_at(steps, profile->enqueue->start[enqueue]);
        if (step != NO_ROW)
            extents[step].has_launched = true;
    }
    for (row_id row = 0; row < dispatches->count; row++) {
        row_id op = dispatches->op[row], work = dispatches->work[row], enqueue = dispatches->enqueue[row];
        row_id step = op == NO_ROW || work == NO_ROW ? NO_ROW : step_at(steps, profile->op->start[op]);
        if (step == NO_ROW)
            continue;
        struct extent *extent = &extents[step];
        int64_t id = enqueue == NO_ROW ? row : profile->enqueue->correlation[enqueue];
        extent->has_launched = true;
        if (extent->first == NO_ROW || id < extent->lowest ||
            (id == extent->lowest && profile->launch_work->start[work] < profile->launch_work->start[extent->first])) {
            extent->lowest = id;
            extent->first = work;
        }
        if (extent->last == NO_ROW || id > extent->highest ||
            (id == extent->highest && profile->launch_work->end[work] > profile->launch_work->end[extent->last])) {
            extent->highest = id;
            extent->last = work;
        }
    }
}

void link_step_ranges(struct profile *profile)
{
    const struct step_table *steps = profile->step;
    const struct launch_work_table *work = profile->launch_work;
    if (!steps->count || !work->count)
        return;
    struct extent *extents = ALLOCATE(profile->memory, struct extent, steps->count);
    for (row_id step = 0; step < steps->count; step++)
        extents[step].first = extents[step].last = NO_ROW;
    struct step_finder finder =
        step_finder_for(profile->memory, steps->host_start, steps->host_end, steps->count, false);
    find_extents(profile, &finder, extents);
    for (row_id step = 0; step < steps->count; step++) {
        struct extent extent = extents[step];
        if (extent.has_launched)
            step_range_add(profile->step_range,
                           (struct step_range_row){
                               steps->label[step], steps->host_start[step],
                               extent.first == NO_ROW ? steps->host_start[step] : work->start[extent.first],
                               MAX(steps->host_end[step], extent.last == NO_ROW ? 0 : work->end[extent.last]), step});
    }
    step_finder_free(&finder);
    memory_free(profile->memory, extents);
}

static void keep_steps(struct profile *profile)
{
    const struct step_table *steps = profile->step;
    const struct step_range_table *ranges = profile->step_range;
    struct selection_table *selection = profile->selection;
    bool follows_kept_step = false;
    for (row_id step = 0, range = 0; step < steps->count; step++) {
        struct selection_row row = {steps->host_start[step], steps->host_end[step], steps->host_start[step],
                                    steps->host_end[step]};
        if (range < ranges->count && ranges->step[range] == step) {
            row.start = ranges->start[range];
            row.end = ranges->end[range++];
        }
        const char *label = text_of(profile, steps->label[step]);
        uint64_t number;
        bool is_kept = parse_unsigned(label, strlen(label), &number) && ranges_hold(&profile->facts->steps, number);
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
