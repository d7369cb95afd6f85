/*
 * Gives times to the steps that the kernels' repetition shows.
 *
 * A step ends with its last kernel, or with the collectives and the copies to the host that follow it. The next begins
 * then, so the host's work between two steps belongs to the second. The first step, and one behind a pause of a server,
 * get the usual such time. With work at 2-10, 12-20, 22-30 and 90-98, the steps are 0-10, 10-20, 20-30 and 88-98.
 */
#include "analyse/link/repeated_steps.h"

#include "analyse/link/step_class.h"
#include "analyse/link/step_cuts.h"
#include "analyse/model/sort.h"

/* A server had nothing to do if it rests for this many times the usual time between steps, and this many ns. */
#define PAUSE_FACTOR 10
#define SHORTEST_PAUSE 5000000

static bool is_copy_to_host(const struct profile *profile, row_id task)
{
    row_id copy = profile->task->copy[task];
    const char *direction = copy == NO_ROW ? NULL : enumerator_name(COPY_DIRECTIONS, profile->copy->direction[copy]);
    return direction && starts_with(direction, "device to host");
}

/* A receive or a broadcast brings the input of the next step. */
static bool opens_step(const struct profile *profile, row_id collective)
{
    enum direction direction = profile->collective_direction->direction[collective];
    return direction == DIRECTION_IN || direction == DIRECTION_BOTH ||
           strcasestr(text_of(profile, profile->collective->type[collective]), "broadcast");
}

/* `limit` is when the next kernel begins. */
static int64_t end_of_work(const struct kernel_sequence *sequence, struct places step, int64_t limit)
{
    const struct profile *profile = sequence->profile;
    const struct task_table *tasks = profile->task;
    const struct collective_table *collectives = profile->collective;
    int64_t end = INT64_MIN, last = start_at(sequence, step.end - 1), opening = limit;
    for (size_t place = step.first; place < step.end; place++)
        end = MAX(end, end_at(sequence, place));
    /* What begins half a step later, such as a barrier before the job ends, is of no step. */
    opening = MIN(opening, add_durations(end, (end - start_at(sequence, step.first)) / 2));
    for (size_t row = count_at_most(collectives->start, collectives->count, start_at(sequence, step.first));
         row < collectives->count && collectives->start[row] < opening; row++) {
        if (collectives->device[row] != sequence->device)
            continue;
        if (collectives->start[row] > last && opens_step(profile, (row_id)row))
            opening = collectives->start[row];
        else
            end = MAX(end, collectives->end[row]);
    }
    for (row_id task = sequence->tasks[step.end - 1]; task < tasks->count && tasks->start[task] < opening; task++)
        if (tasks->device[task] == sequence->device && is_copy_to_host(profile, task))
            end = MAX(end, tasks->end[task]);
    return MIN(end, limit);
}

/* From when the capture would have shown work before a place. */
static int64_t watched_since(const struct kernel_sequence *sequence, size_t place)
{
    const struct profile *profile = sequence->profile;
    if (place)
        return end_at(sequence, place - 1);
    int64_t since = profile->task->start[0];
    return profile->op->count ? MIN(since, profile->op->start[0]) : since;
}

/* A decode's requests were waiting for it, and so is the next step of any other model than a server's. */
static bool may_follow_pause(const struct kernel_sequence *sequence, struct places step)
{
    enum step_class class = classify_step(sequence, step).class;
    return class == CLASS_OTHER ? sequence->on_duty[DUTY_ATTENTION] && sequence->on_duty[DUTY_EMBEDDING]
                                : class == CLASS_PREFILL || class == CLASS_DUMMY;
}

static void add_steps(struct profile *profile, const struct kernel_sequence *sequence, struct step_cuts cuts)
{
    int64_t *ends = ALLOCATE(profile->memory, int64_t, cuts.steps);
    double *rests = ALLOCATE(profile->memory, double, cuts.steps);
    for (size_t step = 0; step < cuts.steps; step++) {
        struct places kernels = {cuts.places[step], cuts.places[step + 1]};
        int64_t next = kernels.end < sequence->count ? start_at(sequence, kernels.end) : INT64_MAX;
        ends[step] = end_of_work(sequence, kernels, next);
        rests[step] = (double)next - (double)ends[step];
    }
    int64_t usual = cuts.steps > 1 ? (int64_t)lower_median(profile->memory, rests, cuts.steps - 1) : 0;
    for (size_t step = 0; step < cuts.steps; step++) {
        struct places kernels = {cuts.places[step], cuts.places[step + 1]};
        int64_t first = start_at(sequence, kernels.first);
        int64_t start = step ? ends[step - 1] : MIN(first, MAX(first - usual, watched_since(sequence, kernels.first)));
        if ((first - start) / PAUSE_FACTOR > usual && first - start >= SHORTEST_PAUSE &&
            may_follow_pause(sequence, kernels))
            start = first - usual;
        step_add(profile->step, (struct step_row){strings_printf(profile->strings, "%zu", step), start, ends[step],
                                                  NO_ROW, STEP_SOURCE_REPETITION, .is_on_device = true,
                                                  .device = sequence->device, .device_start = start});
    }
    memory_free(profile->memory, ends);
    memory_free(profile->memory, rests);
}

void add_repeated_steps(struct profile *profile)
{
    struct kernel_sequence sequence = kernel_sequence_of(profile);
    struct step_cuts cuts = cut_into_steps(&sequence);
    add_steps(profile, &sequence, cuts);
    memory_free(profile->memory, cuts.places);
    kernel_sequence_free(&sequence);
}
