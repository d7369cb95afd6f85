/*
 * Says when each step ran, and whether it is whole.
 *
 * A step lasts until the host and every device have finished it, and begins no earlier than that moment of the step
 * before. With marks at 0-10 and 10-20, whose kernels end at 14 and 26, the steps are 0-14 and 14-26. Without steps the
 * whole window is the one step.
 */
#include "analyse/model/steps.h"
#include "analyse/rank/accounting.h"

/* A last step is cut if it has less than this share of the work of each other step, and ends unlike all of them. */
#define CUT_SHARE 0.95
#define ENDING_LENGTH 3

/* What the host did within one mark. */
struct content {
    size_t operators, launches;
    uint32_t last_operators[ENDING_LENGTH], last_launches[ENDING_LENGTH];
};

static void add_to_ending(uint32_t *ending, uint32_t name)
{
    memmove(ending, ending + 1, (ENDING_LENGTH - 1) * sizeof *ending);
    ending[ENDING_LENGTH - 1] = name;
}

static void count_operators(const struct profile *profile, const struct step_finder *marks, struct content *contents)
{
    const struct op_table *ops = profile->op;
    const struct step_table *steps = profile->step;
    for (row_id op = 0; op < ops->count; op++) {
        row_id step = step_at(marks, ops->start[op]);
        if (step == NO_ROW || op == steps->op[step])
            continue;
        contents[step].operators++;
        if (ops->thread[op] == steps->thread[step])
            add_to_ending(contents[step].last_operators, ops->name[op]);
    }
}

static void count_launches(const struct profile *profile, const struct step_finder *marks, struct content *contents)
{
    for (row_id row = 0; row < profile->dispatch->count; row++) {
        row_id step = step_at(marks, issue_time(profile, row));
        if (step == NO_ROW)
            continue;
        contents[step].launches++;
        add_to_ending(contents[step].last_launches, profile->call->api[profile->dispatch->call[row]]);
    }
}

/* Bounds on a device do not tell what the host did for a step, so those have no content. The caller frees them. */
static struct content *contents_of_steps(const struct profile *profile)
{
    struct content *contents = ALLOCATE(profile->memory, struct content, profile->step->count);
    if (profile->step->is_on_device[0])
        return contents;
    struct step_finder marks = host_step_finder(profile);
    count_operators(profile, &marks, contents);
    count_launches(profile, &marks, contents);
    step_finder_free(&marks);
    return contents;
}

/* Holds one step against those before it. */
static enum step_fate fate_as_last(const struct content *contents, row_id last)
{
    const struct content *own = &contents[last];
    bool by_operators = false, has_launches = false;
    for (row_id step = 0; step < last; step++) {
        by_operators |= contents[step].operators > 0;
        has_launches |= contents[step].launches > 0;
    }
    if (!own->operators && !own->launches)
        return by_operators || has_launches ? STEP_EMPTY : STEP_COUNTED;
    for (const struct content *other = contents; other < own; other++) {
        size_t work = by_operators ? own->operators : own->launches;
        size_t usual = by_operators ? other->operators : other->launches;
        bool ends_alike = by_operators ? !memcmp(own->last_operators, other->last_operators, sizeof own->last_operators)
                                       : !memcmp(own->last_launches, other->last_launches, sizeof own->last_launches);
        if (usual && (ends_alike || (double)work >= CUT_SHARE * (double)usual))
            return STEP_COUNTED;
    }
    return !by_operators && !has_launches ? STEP_COUNTED : has_launches && !own->launches ? STEP_EMPTY : STEP_CUT;
}

static struct intervals lost_time(const struct profile *profile)
{
    struct intervals lost = {.memory = profile->memory};
    for (row_id row = 0; row < profile->lost_stretch->count; row++)
        intervals_add(&lost, profile->lost_stretch->start[row], profile->lost_stretch->end[row]);
    return lost;
}

static bool is_selected(const struct profile *profile, row_id step)
{
    if (profile->facts->steps.count)
        return is_chosen_step(profile, step);
    return keeps_host_time(profile, profile->step->host_start[step]);
}

static void bound_marked_steps(struct profile *profile, const struct intervals *lost)
{
    const struct step_table *steps = profile->step;
    struct content *contents = contents_of_steps(profile);
    row_id last = steps->count - 1;
    while (last && !contents[last].operators && !contents[last].launches)
        last--;
    last = contents[last].operators || contents[last].launches ? last : steps->count - 1;
    int64_t reached = INT64_MIN;
    size_t loss = 0;
    for (row_id step = 0; step < steps->count; step++) {
        int64_t shift = steps->is_on_device[step] ? shift_of_device(profile, steps->device[step]).shift : 0;
        struct step_bound_row row = {step_number(profile, step),
                                     MAX(steps->host_start[step] + shift, reached),
                                     .is_first = !step,
                                     .step = step,
                                     .class = profile->step_content->class[step],
                                     .tokens = profile->step_content->tokens[step]};
        row.end = reached = MAX(reached, profile->step_extent->finish[step]);
        while (loss < lost->count && lost->items[loss].end <= row.start)
            loss++;
        row.fate = step > last ? STEP_EMPTY : step + 1 == steps->count ? fate_as_last(contents, step) : STEP_COUNTED;
        if (row.fate == STEP_COUNTED && loss < lost->count && lost->items[loss].start < row.end)
            row.fate = STEP_LOST;
        if ((row.start < row.end || row.fate != STEP_COUNTED) && is_selected(profile, step))
            step_bound_add(profile->step_bound, row);
    }
    memory_free(profile->memory, contents);
}

static bool has_class(const struct profile *profile, row_id bound)
{
    return profile->step_bound->class[bound] != CLASS_OTHER ||
           profile->step_content->kernels[profile->step_bound->step[bound]];
}

/* The means are of the class with the most steps. Counts, unlike times, are the same on ranks that work together. */
static void keep_one_class(struct profile *profile)
{
    struct step_bound_table *bounds = profile->step_bound;
    size_t counts[STEP_CLASS_COUNT] = {0};
    enum step_class commonest = CLASS_OTHER;
    for (row_id bound = 0; bound < bounds->count; bound++)
        counts[bounds->class[bound]] += bounds->fate[bound] == STEP_COUNTED && has_class(profile, bound);
    for (enum step_class class = CLASS_TRAIN; class < STEP_CLASS_COUNT; ++class)
        commonest = counts[class] && counts[class] >= counts[commonest] ? class : commonest;
    for (row_id bound = 0; bound < bounds->count; bound++) {
        if (!has_class(profile, bound))
            bounds->class[bound] = (uint8_t)commonest;
        if (bounds->fate[bound] == STEP_COUNTED && bounds->class[bound] != commonest &&
            !has_trait(profile, TRAIT_EVERY_CLASS))
            bounds->fate[bound] = STEP_OTHER_CLASS;
    }
}

static void widen(struct interval *window, int64_t start, int64_t end, int64_t shift)
{
    *window = (struct interval){MIN(window->start, start + shift), MAX(window->end, end + shift)};
}

static struct interval whole_window(const struct profile *profile)
{
    const struct task_table *tasks = profile->task;
    const struct collective_table *collectives = profile->collective;
    struct interval window = {INT64_MAX, INT64_MIN};
    for (row_id task = 0; task < tasks->count; task++)
        if (task_computes(profile, task) || is_unnamed_kernel(profile, task) || tasks->kind[task] == TASK_COPY)
            widen(&window, tasks->start[task], tasks->end[task], shift_of_device(profile, tasks->device[task]).shift);
    for (row_id row = 0; row < collectives->count; row++)
        widen(&window, collectives->start[row], collectives->end[row],
              shift_of_device(profile, collectives->device[row]).shift);
    for (row_id op = 0; op < profile->op->count; op++)
        widen(&window, profile->op->start[op], profile->op->end[op], 0);
    narrow_to_selection(profile, &window.start, &window.end);
    return window;
}

static void add_unmarked(struct profile *profile, int64_t start, int64_t end, enum step_fate fate)
{
    if (start < end)
        step_bound_add(profile->step_bound,
                       (struct step_bound_row){NO_INTEGER, start, end, false, fate, .step = NO_ROW});
}

/* Of a window with losses, the longest stretch without any counts. */
static void bound_window(struct profile *profile, const struct intervals *lost)
{
    struct interval window = whole_window(profile), longest = {window.start, window.start};
    struct intervals all = {profile->memory, &window, window.start < window.end, 1};
    struct intervals intact = intervals_without(&all, lost);
    for (const struct interval *item = intact.items; item < intact.items + intact.count; item++)
        longest = item->end - item->start > longest.end - longest.start ? *item : longest;
    add_unmarked(profile, window.start, longest.start, STEP_LOST);
    add_unmarked(profile, longest.start, longest.end, STEP_COUNTED);
    add_unmarked(profile, longest.end, window.end, STEP_LOST);
    intervals_free(&intact);
}

void rank_step_bounds(struct profile *profile)
{
    struct intervals lost = lost_time(profile);
    if (profile->step->count) {
        bound_marked_steps(profile, &lost);
        keep_one_class(profile);
    }
    /* --time may choose a stretch in which no found step begins. */
    if (!profile->step->count || (has_found_steps(profile) && profile->facts->time.end && !profile->step_bound->count))
        bound_window(profile, &lost);
    intervals_free(&lost);
}
