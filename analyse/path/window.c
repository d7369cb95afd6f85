/*
 * Chooses the steps that a rank's graph holds, so that neither its cost nor its size grows with the capture.
 *
 * They follow each other, since a step inherits the lead of the host and of the other ranks from the one before. A
 * small capture is taken whole. Of a large one, the graph begins with the second step, as the first is often a warm-up,
 * and ends when it is full. Ranks choose apart, and those with more work take fewer steps; but all begin alike, so they
 * have some in common.
 */
#include "analyse/model/sort.h"
#include "analyse/path/builder.h"

/* The graph is full with this many tasks or, without a device, operators. It always has one step that counts. */
#define MOST_TASKS 40000

static size_t size_of(const struct profile *profile, row_id first, row_id last)
{
    const int64_t *starts = profile->task->count ? profile->task->start : profile->op->start;
    size_t count = profile->task->count ? profile->task->count : profile->op->count;
    return count_at_most(starts, count, profile->step_bound->end[last]) -
           count_at_most(starts, count, MIN(profile->step_bound->start[first], profile->step_bound->end[last]));
}

/* A server's step includes the scheduling of the next batch. The last of a run has none, and is not like the others. */
static bool ends_run_of_batches(const struct profile *profile, row_id bound)
{
    const struct step_bound_table *bounds = profile->step_bound;
    return bound > 1 && bounds->step[bound] != NO_ROW &&
           profile->step->source[bounds->step[bound]] == STEP_SOURCE_SERVICE &&
           bounds->fate[bound - 1] == STEP_COUNTED && bounds->start[bound] == bounds->end[bound - 1] &&
           (bounds->step[bound] + 1 == profile->step->count ||
            profile->step->host_start[bounds->step[bound] + 1] > profile->step->host_end[bounds->step[bound]]);
}

bool is_counted_bound(const struct profile *profile, row_id bound)
{
    const struct left_out_step_table *left_out = profile->left_out_step;
    bool starts_slowly = !bound && left_out->count && memchr(left_out->fate, STEP_SLOW_START, left_out->count);
    return profile->step_bound->fate[bound] == STEP_COUNTED && !starts_slowly && !ends_run_of_batches(profile, bound);
}

bool is_whole_bound(const struct profile *profile, row_id bound)
{
    return profile->step_bound->fate[bound] == STEP_COUNTED || profile->step_bound->fate[bound] == STEP_OTHER_CLASS;
}

struct interval host_span_of(const struct profile *profile, row_id bound)
{
    row_id step = profile->step_bound->step[bound];
    if (step == NO_ROW || profile->step->is_on_device[step])
        return (struct interval){profile->step_bound->start[bound], profile->step_bound->end[bound]};
    return (struct interval){profile->step->host_start[step], profile->step->host_end[step]};
}

/* Whether the two rows are of steps that follow each other, which those that --steps chooses need not. */
static bool are_neighbours(const struct step_bound_table *bounds, row_id later)
{
    return bounds->step[later] != NO_ROW && bounds->step[later] == bounds->step[later - 1] + 1;
}

bool takes_over(const struct profile *profile, row_id bound)
{
    const struct step_bound_table *bounds = profile->step_bound;
    return bound && are_neighbours(bounds, bound) &&
           bounds->start[bound] - bounds->end[bound - 1] < bounds->end[bound] - bounds->start[bound];
}

bool follows_pause(const struct profile *profile, row_id bound)
{
    const struct step_bound_table *bounds = profile->step_bound;
    if (!bound || !are_neighbours(bounds, bound) || bounds->start[bound] <= bounds->end[bound - 1])
        return false;
    enum step_source source = profile->step->source[bounds->step[bound]];
    return source == STEP_SOURCE_REPETITION || source == STEP_SOURCE_SERVICE;
}

/* What a server's host usually does between two batches, it also does in a pause. A found step includes that. */
static int64_t usual_time_between_batches(const struct profile *profile)
{
    const struct worker_batch_table *batches = profile->worker_batch;
    if (batches->count < 2)
        return 0;
    double *gaps = ALLOCATE(profile->memory, double, batches->count);
    for (row_id row = 1; row < batches->count; row++)
        gaps[row - 1] = (double)MAX(batches->start[row] - batches->end[row - 1], 0);
    int64_t usual = (int64_t)lower_median(profile->memory, gaps, batches->count - 1);
    memory_free(profile->memory, gaps);
    return usual;
}

static row_id next_counted(const struct profile *profile, row_id bound)
{
    while (bound < profile->step_bound->count && !is_counted_bound(profile, bound))
        bound++;
    return bound;
}

bool choose_window(struct builder *builder)
{
    const struct profile *profile = builder->profile;
    const struct step_bound_table *bounds = profile->step_bound;
    row_id first = next_counted(profile, 0), last = bounds->count - 1;
    if (!profile->account->count || profile->account->gaps[0] & GAP_TIMELINE || first == bounds->count)
        return false;
    while (!is_whole_bound(profile, last))
        last--;
    row_id first_whole = 0;
    while (!is_whole_bound(profile, first_whole))
        first_whole++;
    if (size_of(profile, first_whole, last) <= MOST_TASKS)
        first = first_whole;
    else if (!first && next_counted(profile, 1) <= last)
        first = next_counted(profile, 1);
    builder->end_bound = first + 1;
    for (row_id bound = first + 1; bound <= last && size_of(profile, first, bound) <= MOST_TASKS; bound++)
        builder->end_bound = is_whole_bound(profile, bound) ? bound + 1 : builder->end_bound;
    /* The step before tells when the first one took over, if there is room for it. */
    bool has_lead_in = takes_over(profile, first) && bounds->fate[first - 1] != STEP_LOST &&
                       size_of(profile, first - 1, builder->end_bound - 1) <= MOST_TASKS;
    builder->first_bound = first - has_lead_in;
    builder->window =
        (struct interval){MIN(bounds->start[builder->first_bound], host_span_of(profile, builder->first_bound).start),
                          bounds->end[builder->end_bound - 1]};
    int64_t usual = usual_time_between_batches(profile);
    for (row_id bound = first; bound < builder->end_bound; bound++) {
        if (bound > first && follows_pause(profile, bound))
            intervals_add(&builder->server_pauses, bounds->end[bound - 1], bounds->start[bound] - usual);
        if (!is_counted_bound(profile, bound))
            continue;
        struct interval host = host_span_of(profile, bound);
        intervals_add(&builder->counted_host, host.start, host.end);
        intervals_add(&builder->counted_device, bounds->start[bound], bounds->end[bound]);
        builder->counted_steps++;
    }
    return true;
}
