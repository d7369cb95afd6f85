/*
 * Says when the devices worked for each step. Work belongs to the step in which the host issued it, however much later
 * it ran.
 *
 * A step at 0-10 launches a kernel that runs at 3-6, a collective at 6-16, and a kernel beside it at 7-12. Its extent
 * runs from its first launch's work to its last one's, 3-12: that is what --steps keeps, and what the step ids in the
 * vendor's files mean. Its finish is 16, which is where the accounts end it.
 */
#include "analyse/model/passes.h"
#include "analyse/model/steps.h"

/* A step's first and last launch; the order is that of the queue, if there is one. */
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
        row_id step = op == NO_ROW ? dispatches->step[row] : step_at(steps, profile->op->start[op]);
        if (step == NO_ROW || work == NO_ROW)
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

static void find_finishes(struct profile *profile, const struct step_finder *steps)
{
    const struct dispatch_table *dispatches = profile->dispatch;
    const struct launch_work_table *work = profile->launch_work;
    int64_t *finish = profile->step_extent->finish, *latest = ALLOCATE(profile->memory, int64_t, profile->step->count);
    for (row_id row = 0; row < dispatches->count; row++) {
        row_id work_row = dispatches->work[row];
        row_id step = work_row == NO_ROW ? NO_ROW : step_at(steps, issue_time(profile, row));
        if (step == NO_ROW)
            continue;
        row_id task = work->task[work_row], collective = work->collective[work_row];
        uint32_t device = task == NO_ROW ? profile->collective->device[collective] : profile->task->device[task];
        uint32_t model = task == NO_ROW ? profile->collective->model[collective] : profile->task->model[task];
        latest[step] = work->end[work_row] + shift_of_device(profile, device).shift;
        /* What was captured into a graph may first run many steps later. */
        if (model == NO_ID)
            finish[step] = MAX(finish[step], latest[step]);
        /* One call launches all the kernels of a GPU's graph. */
        while (has_trait(profile, TRAIT_GPU) && ++work_row < work->count &&
               work->call[work_row] == dispatches->call[row])
            finish[step] = MAX(finish[step], work->end[work_row] + shift_of_device(profile, device).shift);
    }
    for (row_id step = 0; step < profile->step->count; step++)
        finish[step] = MAX(finish[step], latest[step]);
    memory_free(profile->memory, latest);
}

static void follow_launches(struct profile *profile)
{
    const struct launch_work_table *work = profile->launch_work;
    struct step_extent_table *rows = profile->step_extent;
    struct extent *extents = ALLOCATE(profile->memory, struct extent, rows->count);
    for (row_id step = 0; step < rows->count; step++)
        extents[step].first = extents[step].last = NO_ROW;
    struct step_finder finder = host_step_finder(profile);
    find_extents(profile, &finder, extents);
    find_finishes(profile, &finder);
    for (row_id step = 0; step < rows->count; step++) {
        rows->has_work[step] = extents[step].has_launched;
        if (extents[step].first == NO_ROW)
            continue;
        rows->start[step] = work->start[extents[step].first];
        rows->end[step] = MAX(rows->end[step], work->end[extents[step].last]);
    }
    step_finder_free(&finder);
    memory_free(profile->memory, extents);
}

void link_step_extents(struct profile *profile)
{
    const struct step_table *steps = profile->step;
    for (row_id step = 0; step < steps->count; step++) {
        int64_t end = steps->host_end[step];
        step_extent_add(profile->step_extent,
                        steps->is_on_device[step]
                            ? (struct step_extent_row){true, steps->device_start[step], end,
                                                       end + shift_of_device(profile, steps->device[step]).shift}
                            : (struct step_extent_row){false, steps->host_start[step], end, end});
    }
    if (steps->count && !steps->is_on_device[0] && profile->launch_work->count)
        follow_launches(profile);
}
