/*
 * Says where an export's steps are, and whether they can be accounted for from its tasks.
 *
 * People cut kernel tables down to a few rows, or send only the small files. Tasks that hold clearly less kernel time
 * than op_statistic or step_trace_time states are an excerpt, in which the missing kernels would look like idle time.
 * The stated figures are then used in their place, as they are where there are no tasks.
 */
#include "analyse/capture/clock.h"
#include "analyse/input/vendor_text/join.h"
#include "analyse/model/kernel_types.h"
#include "schemas/accounting.h"

/* The vendor's sums leave out some kernels and count some others, so they may differ by this much from the tasks'. */
#define EXCERPT_FACTOR 1.1

/* Of several graphs, the iterations of the one that ran longest are the steps. */
static uint32_t main_model(const struct profile *profile, const struct text_iteration_table *rows)
{
    struct key_map firsts = {.memory = profile->memory};
    double *totals = ALLOCATE(profile->memory, double, rows->count);
    row_id best = 0;
    for (row_id row = 0; row < rows->count; row++) {
        row_id *first = key_map_at(&firsts, rows->model[row]);
        *first = MIN(*first, row);
        totals[*first] += (double)rows->duration[row];
        best = totals[*first] > totals[best] ? *first : best;
    }
    key_map_free(&firsts);
    memory_free(profile->memory, totals);
    return rows->count ? rows->model[best] : NO_ID;
}

/* The two tables have the same columns. */
static const struct text_iteration_table *iterations_of(const struct profile *profile)
{
    return profile->text_iteration->count
               ? profile->text_iteration
               : (const struct text_iteration_table *)profile->tables[TABLE_text_traced_iteration];
}

static void add_iterations(struct profile *profile)
{
    const struct text_iteration_table *rows = iterations_of(profile);
    uint32_t model = main_model(profile, rows);
    for (row_id row = 0; row < rows->count; row++)
        if (rows->model[row] == model && rows->start[row] != NO_INTEGER && rows->label[row] != NO_STRING)
            device_step_add(profile->device_step, (struct device_step_row){rows->label[row], rows->start[row],
                                                                           rows->start[row] + rows->duration[row],
                                                                           rows->device[row], STEP_SOURCE_GRAPH});
}

static void widen_step(struct device_step_table *steps, struct key_map *rows, struct device_step_row part)
{
    if (part.label == NO_STRING || part.start == NO_INTEGER)
        return;
    row_id row = key_map_number(rows, key_of_pair(part.device, part.label));
    part.end += part.start;
    if (row == steps->count)
        device_step_add(steps, part);
    steps->start[row] = MIN(steps->start[row], part.start);
    steps->end[row] = MAX(steps->end[row], part.end);
}

/* The vendor counts the time between two steps to the first, and the steps should agree with its table. */
static void lengthen_as_stated(struct profile *profile, const struct key_map *rows)
{
    const struct text_step_time_table *times = profile->text_step_time;
    struct device_step_table *steps = profile->device_step;
    for (row_id row = 0; row < times->count; row++) {
        row_id step = key_map_get(rows, key_of_pair(times->device[row], times->label[row]));
        if (step == NO_ROW || times->stage[row] == NO_INTEGER)
            continue;
        int64_t end = add_durations(steps->start[step] + times->stage[row], times->bubble[row]);
        steps->end[step] =
            MAX(steps->end[step], MIN(end, step + 1 < steps->count ? steps->start[step + 1] : LATEST_TIME));
    }
}

static void add_listed_steps(struct profile *profile, bool with_collectives)
{
    const struct text_kernel_table *kernels = profile->text_kernel;
    const struct text_communication_table *entries = profile->text_communication;
    struct key_map rows = {.memory = profile->memory};
    for (row_id row = 0; row < kernels->count; row++)
        widen_step(profile->device_step, &rows,
                   (struct device_step_row){kernels->step[row], kernels->start[row], kernels->duration[row],
                                            kernels->device[row], STEP_SOURCE_MARK});
    for (row_id row = 0; with_collectives && row < entries->count; row++)
        widen_step(profile->device_step, &rows,
                   (struct device_step_row){entries->step[row], entries->start[row], entries->duration[row],
                                            entries->device[row], STEP_SOURCE_MARK});
    lengthen_as_stated(profile, &rows);
    key_map_free(&rows);
}

/* A step whose start is not stated follows the one before, but begins no earlier than its first known work. */
static void state_step(struct profile *profile, const struct key_map *known, struct key_map *latest,
                       struct stated_step_row step)
{
    struct stated_step_table *steps = profile->stated_step;
    row_id *before = key_map_at(latest, step.device), work = key_map_get(known, key_of_pair(step.device, step.label));
    if (step.start == NO_INTEGER)
        step.start = work == NO_ROW ? 0 : profile->device_step->start[work];
    if (*before != NO_ROW)
        step.start = MAX(step.start, steps->start[*before] + steps->total[*before]);
    step.start = MIN(step.start, LATEST_TIME / 2);
    if (step.total > 0)
        *before = stated_step_add(steps, step);
}

static void state_steps(struct profile *profile)
{
    const struct text_step_time_table *times = profile->text_step_time;
    const struct text_iteration_table *iterations = iterations_of(profile);
    const struct stated_step_table *steps = profile->stated_step;
    struct key_map known = {.memory = profile->memory}, latest = known;
    add_listed_steps(profile, true);
    for (row_id row = 0; row < profile->device_step->count; row++)
        *key_map_at(&known, key_of_pair(profile->device_step->device[row], profile->device_step->label[row])) = row;
    for (row_id row = 0; row < times->count; row++)
        if (MAX(times->computing[row], MAX(times->exposed[row], times->free[row])) < LATEST_TIME / 8)
            state_step(profile, &known, &latest,
                       (struct stated_step_row){times->label[row], times->device[row], NO_INTEGER,
                                                times->computing[row] + times->exposed[row] + times->free[row],
                                                times->computing[row], times->exposed[row], times->free[row]});
    uint32_t model = main_model(profile, iterations);
    for (row_id row = 0; !times->count && row < iterations->count; row++)
        if (iterations->model[row] == model)
            state_step(profile, &known, &latest,
                       (struct stated_step_row){iterations->label[row], iterations->device[row], iterations->start[row],
                                                iterations->duration[row], NO_INTEGER, NO_INTEGER, NO_INTEGER});
    table_clear(&profile->device_step->any);
    for (row_id row = 0; row < steps->count; row++)
        if (steps->label[row] != NO_STRING)
            device_step_add(profile->device_step,
                            (struct device_step_row){steps->label[row], steps->start[row],
                                                     steps->start[row] + steps->total[row], steps->device[row],
                                                     times->count ? STEP_SOURCE_MARK : STEP_SOURCE_GRAPH});
    key_map_free(&known);
    key_map_free(&latest);
}

static void state_kernel(struct profile *profile, struct byte_map *rows, struct stated_kernel_row more)
{
    struct stated_kernel_table *kernels = profile->stated_kernel;
    struct byte_entry *entry = byte_map_at(rows, (uint32_t[]){more.device, more.type, more.core}, 3 * sizeof(uint32_t));
    if (entry->value == KEY_ABSENT) {
        entry->value = stated_kernel_add(kernels, more);
        return;
    }
    kernels->calls[entry->value] += more.calls;
    kernels->total[entry->value] = add_durations(kernels->total[entry->value], more.total);
    kernels->shortest[entry->value] = MIN(kernels->shortest[entry->value], more.shortest);
    kernels->longest[entry->value] = MAX(kernels->longest[entry->value], more.longest);
}

static void state_one_call(struct profile *profile, struct byte_map *rows, uint32_t device, string_id type,
                           string_id core, int64_t time)
{
    state_kernel(profile, rows, (struct stated_kernel_row){device, type, core, 1, time, time, time});
}

static void state_kernels(struct profile *profile)
{
    const struct text_kernel_total_table *totals = profile->text_kernel_total;
    const struct text_kernel_table *kernels = profile->text_kernel;
    struct byte_map rows = byte_map_empty(profile->memory);
    for (row_id row = 0; row < totals->count; row++)
        if (!is_communication_core(text_of(profile, totals->core[row])))
            state_kernel(profile, &rows,
                         (struct stated_kernel_row){totals->device[row], totals->type[row], totals->core[row],
                                                    totals->calls[row], totals->total[row], totals->shortest[row],
                                                    totals->longest[row]});
    for (row_id row = 0; !totals->count && row < kernels->count; row++)
        if (!lists_collective(profile, row) && !ends_with(text_of(profile, kernels->name[row]), "AicpuKernel") &&
            !ends_with(text_of(profile, kernels->name[row]), "AivKernel"))
            state_one_call(profile, &rows, kernels->device[row],
                           kernel_type_or_name(profile, kernels->type[row], kernels->name[row]), kernels->core[row],
                           kernels->duration[row]);
    byte_map_free(&rows);
}

static void state_collectives(struct profile *profile)
{
    const struct collective_table *collectives = profile->collective;
    struct byte_map rows = byte_map_empty(profile->memory);
    string_id core = intern(profile, "COMMUNICATION");
    for (row_id row = 0; row < collectives->count; row++)
        state_one_call(profile, &rows, collectives->device[row], collectives->type[row], core,
                       collectives->end[row] - collectives->start[row]);
    byte_map_free(&rows);
}

static double sum_of(const int64_t *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (double)values[i];
    return sum;
}

static double time_in_kernels(const struct task_table *tasks)
{
    double sum = 0;
    for (row_id task = 0; task < tasks->count; task++)
        sum += tasks->kind[task] <= TASK_OTHER_KERNEL ? (double)(tasks->end[task] - tasks->start[task]) : 0;
    return sum;
}

/* A call that was made from its arrow has no length. */
static unsigned gaps_in_launches(const struct profile *profile)
{
    const struct task_table *tasks = profile->task;
    size_t launched = 0, timed = 0;
    for (row_id task = 0; task < tasks->count; task++) {
        row_id call = tasks->kernel[task] == NO_ROW ? NO_ROW : tasks->call[task];
        launched += call != NO_ROW;
        timed += call != NO_ROW && profile->call->end[call] > profile->call->start[call];
    }
    return !launched ? GAP_LAUNCHES : !timed ? GAP_LAUNCH_ENDS : 0;
}

static unsigned state_figures(struct profile *profile, bool is_excerpt)
{
    state_steps(profile);
    unsigned gaps = GAP_TIMELINE | (profile->text_step_time->count && profile->stated_step->count ? 0 : GAP_PARTS) |
                    (profile->stated_step->count ? 0 : GAP_LENGTH);
    if (is_excerpt)
        gaps |= profile->text_kernel_total->count ? GAP_SOME_TASKS : GAP_SOME_TASKS | GAP_SOME_KERNELS;
    if (profile->stated_kernel->count)
        return gaps;
    if (gaps & GAP_LENGTH)
        state_collectives(profile);
    return gaps | GAP_KERNELS;
}

void join_text_steps(struct profile *profile, bool has_trace)
{
    const struct text_step_time_table *times = profile->text_step_time;
    state_kernels(profile);
    double shown = time_in_kernels(profile->task);
    double stated = MAX(sum_of(profile->stated_kernel->total, profile->stated_kernel->count),
                        sum_of(times->computing, times->count));
    bool has_other_figures =
        profile->stated_kernel->count || times->count || iterations_of(profile)->count || profile->collective->count;
    bool is_excerpt = profile->task->count && stated > EXCERPT_FACTOR * shown;
    unsigned gaps = (profile->text_task->count ? 0 : GAP_COPIES) | gaps_in_launches(profile) |
                    (profile->collective_task->count ? 0 : GAP_PEERS) | (has_trace ? 0 : GAP_TRACE) | GAP_RAW_DATA;
    if (is_excerpt || (!profile->task->count && has_other_figures)) {
        gaps |= state_figures(profile, is_excerpt);
    } else {
        table_clear(&profile->stated_kernel->any);
        add_listed_steps(profile, false);
        if (!profile->device_step->count)
            add_iterations(profile);
    }
    input_gap_add(profile->input_gap, (struct input_gap_row){gaps});
}
