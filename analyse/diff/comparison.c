#include "analyse/diff/comparison.h"

#include "analyse/model/sort.h"
#include "schemas/accounting.h"

#include <stdlib.h>

/* An item's key is its kind, and then its name, shapes and types, each with a terminator. */
enum { ITEM_PART = COST_KIND_COUNT, ITEM_STEP };
/* The first step adds the parts and the totals, before any other item. */
enum { STEP_ITEM = PART_COUNT, BUSY_ITEM };

enum whole { WHOLE_STEP, WHOLE_BUSY, WHOLE_COMPUTE, WHOLE_NONE };
enum { NO_LIST = -1 };

/* The kernels of a GPU and of an NPU have no names in common, and neither have the operators just above them. */
static const struct list {
    const char *key;
    int kind, kind_across;
    enum whole whole;
    unsigned needs; /* of both runs' `knows` */
} LISTS[] = {{"parts", ITEM_PART, ITEM_PART, WHOLE_STEP, 0},
             {"classes", COST_CLASS, COST_CLASS, WHOLE_BUSY, 0},
             {"kernels", COST_KERNEL, NO_LIST, WHOLE_COMPUTE, 0},
             {"operators", COST_OPERATOR, COST_CALL, WHOLE_COMPUTE, 1 << COST_HOST},
             {"modules", COST_MODULE, COST_MODULE, WHOLE_COMPUTE, 1 << COST_MODULE},
             {"shapes", COST_SHAPE, NO_LIST, WHOLE_COMPUTE, 1 << COST_SHAPE},
             {"host", COST_HOST, COST_HOST_CALL, WHOLE_NONE, 1 << COST_HOST}};

#define FIGURES_OF_A_STEP 9
/* In spreads of a single step; about three standard errors of a median. */
#define NOISE_FACTOR 3
/* No two runs agree more closely than this, however steady each is. */
#define LEAST_NOISE_SHARE 0.01
#define LEAST_NOISE_NS 1000

struct cost_sample {
    uint32_t item, step;
    double time, calls, duration;
    float pipe_ns[PIPE_COUNT]; /* as in pipe_time */
};

/* The sum of a set's captures. */
struct compared_run {
    struct key_map steps;   /* by number: the index in `step_rows` */
    uint32_t *step_rows;    /* how many accounts were added to it */
    struct key_map indexes; /* by item and step: the index in `samples` */
    struct cost_sample *samples;
    size_t sample_capacity;
    unsigned knows;
};

struct figure {
    int64_t median, spread;
    double calls;
    bool occurs;
    double ns_a_call; /* 0 without calls */
    double pipe_ns[PIPE_COUNT];
};

struct change {
    const char *key;
    size_t key_length;
    struct figure of[RUN_SIDES];
    size_t steps[RUN_SIDES];
};

struct comparison comparison_empty(struct memory *memory)
{
    return (struct comparison){memory, byte_map_empty(memory)};
}

static uint32_t item_for(struct comparison *comparison, struct buffer *key, uint8_t kind, const char *const texts[3])
{
    key->length = 0;
    buffer_add(key, &kind, 1);
    for (size_t i = 0; i < 3; i++)
        buffer_add(key, texts[i], strlen(texts[i]) + 1);
    struct byte_entry *entry = byte_map_at(&comparison->items, key->bytes, key->length);
    if (entry->value == KEY_ABSENT)
        entry->value = (uint32_t)comparison->items.count - 1;
    return entry->value;
}

static void add_sample(struct memory *memory, struct compared_run *run, struct cost_sample sample)
{
    size_t known = run->indexes.count;
    uint32_t index = key_map_number(&run->indexes, key_of_pair(sample.item, sample.step));
    if (index == known) {
        run->samples = memory_grow(memory, run->samples, &run->sample_capacity, known + 1, sizeof sample);
        run->samples[index] = sample;
        return;
    }
    run->samples[index].time += sample.time;
    run->samples[index].calls += sample.calls;
    run->samples[index].duration += sample.duration;
    for (enum pipe pipe = PIPE_NONE; pipe < PIPE_COUNT; pipe++)
        run->samples[index].pipe_ns[pipe] += sample.pipe_ns[pipe];
}

static void measure_step(struct comparison *comparison, struct capture_costs *costs, struct buffer *key,
                         const struct step_account_table *steps, row_id row)
{
    const struct {
        uint8_t kind;
        const char *name;
        double ms;
    } figures[FIGURES_OF_A_STEP] = {
        {ITEM_PART, "compute", steps->compute_ms[row]},
        {ITEM_PART, "peer_wait", steps->peer_wait_ms[row]},
        {ITEM_PART, "communication", steps->communication_ms[row]},
        {ITEM_PART, "copy", steps->copy_ms[row]},
        {ITEM_PART, "idle", steps->idle_ms[row]},
        {ITEM_STEP, "step", steps->total_ms[row]},
        {ITEM_STEP, "busy", steps->total_ms[row] - steps->idle_ms[row]},
        {COST_CLASS, "communication", steps->peer_wait_ms[row] + steps->communication_ms[row]},
        {COST_CLASS, "copies", steps->copy_ms[row]}};
    for (size_t i = 0; i < FIGURES_OF_A_STEP; i++) {
        uint32_t item = item_for(comparison, key, figures[i].kind, (const char *[]){figures[i].name, "", ""});
        if (!isnan(figures[i].ms))
            costs->samples[costs->sample_count++] = (struct cost_sample){item, row, .time = figures[i].ms * 1e6};
    }
    costs->outlines[costs->step_count] = (struct step_outline){steps->class[row], steps -> tokens[row],
                                                               steps -> compute_ms[row], steps -> total_ms[row]};
    costs->numbers[costs->step_count++] = steps->number[row];
}

struct capture_costs comparison_measure(struct comparison *comparison, const struct profile *profile)
{
    const struct step_account_table *steps = profile->step_account;
    const struct step_time_by_name_table *rows = profile->step_time_by_name;
    struct capture_costs costs = {
        .numbers = ALLOCATE(comparison->memory, int64_t, steps->count),
        .outlines = ALLOCATE(comparison->memory, struct step_outline, steps->count),
        .samples =
            ALLOCATE(comparison->memory, struct cost_sample, (size_t)steps->count * FIGURES_OF_A_STEP + rows->count),
        .peak_bytes = profile->memory_peak->count ? *profile->memory_peak->allocated : NO_INTEGER,
        .is_on_gpu = has_trait(profile, TRAIT_GPU)};
    struct buffer key = {.memory = comparison->memory};
    for (row_id step = 0; step < steps->count; step++)
        measure_step(comparison, &costs, &key, steps, step);
    for (row_id row = 0; row < rows->count; row++) {
        const char *texts[] = {text_of(profile, rows->name[row]), text_of(profile, rows->shapes[row]),
                               text_of(profile, rows->types[row])};
        struct cost_sample *sample = &costs.samples[costs.sample_count++];
        *sample = (struct cost_sample){item_for(comparison, &key, rows->kind[row], texts), rows->step[row],
                                       (double)rows->time[row], (double)rows->calls[row],
                                       .duration = (double)rows->duration[row]};
        for (enum pipe pipe = PIPE_NONE; rows->pipes[row] != NO_ROW && pipe < PIPE_COUNT; pipe++)
            sample->pipe_ns[pipe] = (float)profile->pipe_time->ns[rows->pipes[row] + pipe];
        bool says_nothing = rows->kind[row] == COST_SHAPE ? !*texts[1] : text_equal(texts[0], NO_MODULE);
        costs.knows |= (unsigned)!says_nothing << rows->kind[row];
    }
    buffer_free(&key);
    return costs;
}

static bool is_of_kind(struct step_outline step, struct step_kind kind)
{
    return step.class == kind.class && step.tokens >= kind.least_tokens && step.tokens <= kind.most_tokens;
}

/* Numbers the steps that the most captures have, so that all samples are means over the same ranks if they can be. */
static struct key_map choose_steps(struct memory *memory, const struct cost_set *set)
{
    struct key_map holders = {.memory = memory}, chosen = holders;
    uint32_t most = 0;
    for (size_t i = 0; i < set->count; i++) {
        struct key_map own = {.memory = memory};
        for (size_t step = 0; step < set->items[i]->step_count; step++) {
            uint64_t number = (uint64_t)set->items[i]->numbers[step];
            size_t known = own.count;
            if (!is_of_kind(set->items[i]->outlines[step], set->kind) || key_map_number(&own, number) < known)
                continue;
            uint32_t *count = key_map_at(&holders, number);
            *count = *count == KEY_ABSENT ? 1 : *count + 1;
            most = MAX(most, *count);
        }
        key_map_free(&own);
    }
    for (size_t i = 0; i < set->count; i++)
        for (size_t step = 0; step < set->items[i]->step_count; step++)
            if (key_map_get(&holders, (uint64_t)set->items[i]->numbers[step]) == most)
                key_map_number(&chosen, (uint64_t)set->items[i]->numbers[step]);
    key_map_free(&holders);
    return chosen;
}

/* A GPU's trace cannot tell waits from transfers, so `joins_waits` makes them one part. */
static struct compared_run sum_captures(struct memory *memory, const struct cost_set *set, bool joins_waits)
{
    struct compared_run run = {.steps = choose_steps(memory, set), .indexes = {.memory = memory}};
    run.step_rows = ALLOCATE(memory, uint32_t, run.steps.count);
    for (size_t i = 0; i < set->count; i++) {
        const struct capture_costs *costs = set->items[i];
        for (size_t row = 0; row < costs->sample_count; row++) {
            struct cost_sample sample = costs->samples[row];
            if (!is_of_kind(costs->outlines[sample.step], set->kind))
                continue;
            sample.step = key_map_get(&run.steps, (uint64_t)costs->numbers[sample.step]);
            if (sample.step == KEY_ABSENT)
                continue;
            if (joins_waits && sample.item == PART_PEER_WAIT)
                sample.item = PART_COMMUNICATION;
            add_sample(memory, &run, sample);
            run.step_rows[sample.step] += sample.item == STEP_ITEM;
        }
        run.knows |= costs->knows;
    }
    return run;
}

static void compared_run_free(struct memory *memory, struct compared_run *run)
{
    key_map_free(&run->steps);
    key_map_free(&run->indexes);
    memory_free(memory, run->step_rows);
    memory_free(memory, run->samples);
}

static int compare_reals(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

/* Of `total` values, of which these are the largest, in order, and the others are 0. Interpolated. */
static double quantile(const double *values, size_t count, size_t total, double share)
{
    double position = share * (double)(total - 1), neighbours[2];
    size_t below = (size_t)position, zeros = total - count;
    for (size_t i = 0; i < 2; i++) {
        size_t index = MIN(below + i, total - 1);
        neighbours[i] = index < zeros ? 0 : values[index - zeros];
    }
    return neighbours[0] + (neighbours[1] - neighbours[0]) * (position - (double)below);
}

/* Bounded, so that sums over any number of items stay in range. */
static int64_t whole_ns(double ns)
{
    return llround(MIN(MAX(ns, 0), 1e15));
}

/* The median over the steps with a call, and the counters of all. `room` holds a value for each sample. */
static void measure_calls(const struct compared_run *run, const struct sort_item *samples, size_t count, double *room,
                          struct figure *figure)
{
    size_t called = 0;
    for (size_t i = 0; i < count; i++) {
        const struct cost_sample *sample = &run->samples[samples[i].row];
        if (sample->calls > 0)
            room[called++] = sample->duration / sample->calls;
        for (enum pipe pipe = PIPE_NONE; pipe < PIPE_COUNT; pipe++)
            figure->pipe_ns[pipe] += sample->pipe_ns[pipe];
    }
    qsort(room, called, sizeof *room, compare_reals);
    figure->ns_a_call = called ? quantile(room, called, called, 0.5) : 0;
}

static void measure_run(struct memory *memory, const struct compared_run *run, enum run_side side,
                        struct change *changes)
{
    size_t count = run->indexes.count, steps = run->steps.count;
    struct sort_item *order = ALLOCATE(memory, struct sort_item, count);
    double *times = ALLOCATE(memory, double, steps), *calls = ALLOCATE(memory, double, steps);
    for (size_t i = 0; i < count; i++)
        order[i] = (struct sort_item){run->samples[i].item, (row_id)i};
    sort_items(memory, order, count);
    for (size_t first = 0, end; first < count; first = end) {
        end = end_of_key(order, count, first);
        size_t present = end - first;
        for (size_t i = 0; i < present; i++) {
            const struct cost_sample *sample = &run->samples[order[first + i].row];
            times[i] = sample->time / run->step_rows[sample->step];
            calls[i] = sample->calls / run->step_rows[sample->step];
        }
        qsort(times, present, sizeof *times, compare_reals);
        qsort(calls, present, sizeof *calls, compare_reals);
        changes[order[first].key].of[side] =
            (struct figure){whole_ns(quantile(times, present, steps, 0.5)),
                            whole_ns((quantile(times, present, steps, 0.9) - quantile(times, present, steps, 0.1)) / 2),
                            quantile(calls, present, steps, 0.5), .occurs = true};
        measure_calls(run, order + first, present, times, &changes[order[first].key].of[side]);
    }
    memory_free(memory, order);
    memory_free(memory, times);
    memory_free(memory, calls);
}

static int64_t delta_of(const struct change *change)
{
    return change->of[RUN_NEW].median - change->of[RUN_BASE].median;
}

/* By kind, and within one the largest change first. */
static int compare_changes(const void *a, const void *b)
{
    const struct change *left = a, *right = b;
    if (*left->key != *right->key)
        return *left->key - *right->key;
    if (llabs(delta_of(left)) != llabs(delta_of(right)))
        return llabs(delta_of(left)) > llabs(delta_of(right)) ? -1 : 1;
    return memcmp(left->key, right->key, MIN(left->key_length, right->key_length));
}

/* Negative if a run has one step, which says nothing about its spread. */
static double noise_of(const struct change *change)
{
    double noise = 0;
    for (size_t side = 0; side < RUN_SIDES; side++) {
        if (change->steps[side] < 2)
            return -1;
        noise += NOISE_FACTOR * (double)change->of[side].spread / sqrt((double)change->steps[side]);
    }
    return MAX(noise, MAX(LEAST_NOISE_SHARE * (double)change->of[RUN_BASE].median, LEAST_NOISE_NS));
}

static json_t *ms_of(int64_t ns)
{
    return json_real((double)ns / 1e6);
}

static json_t *us_a_call_of(const struct figure *figure)
{
    return figure->ns_a_call > 0 ? json_real(round_to(figure->ns_a_call / 1e3, 3)) : json_null();
}

static json_t *describe_pipes(const struct figure *figure)
{
    double measured = figure->pipe_ns[PIPE_NONE];
    json_t *pipes = measured > 0 ? json_object() : json_null();
    for (enum pipe pipe = PIPE_MAC; measured > 0 && pipe < PIPE_COUNT; pipe++)
        if (figure->pipe_ns[pipe] > 0 && isfinite(figure->pipe_ns[pipe] / measured))
            json_object_set_new(pipes, PIPES[pipe].name, json_real(round_to(figure->pipe_ns[pipe] / measured, 4)));
    return pipes;
}

static json_t *describe_change(const struct change *change)
{
    const struct figure *base = &change->of[RUN_BASE], *new = &change->of[RUN_NEW];
    const char *name = change->key + 1, *shapes = name + strlen(name) + 1, *types = shapes + strlen(shapes) + 1;
    int64_t delta = delta_of(change);
    double noise = noise_of(change);
    bool is_noise = noise >= 0 && (double)llabs(delta) <= noise;
    const char *verdict = !base->occurs  ? "added"
                          : !new->occurs ? "removed"
                          : !delta       ? "same"
                          : is_noise     ? "noise"
                          : delta > 0    ? "slower"
                                         : "faster";
    json_t *row = json_pack("{ss so so so so so so ss}", "name", name, "base_ms", ms_of(base->median), "new_ms",
                            ms_of(new->median), "delta_ms", ms_of(delta), "base_spread_ms", ms_of(base->spread),
                            "new_spread_ms", ms_of(new->spread), "within_noise",
                            noise < 0 ? json_null() : json_boolean(is_noise), "verdict", verdict);
    if (*change->key < COST_KIND_COUNT && (*change->key != COST_CLASS || base->calls + new->calls > 0)) {
        json_object_set_new(row, "base_calls", json_real(round_to(base->calls, 3)));
        json_object_set_new(row, "new_calls", json_real(round_to(new->calls, 3)));
        json_object_set_new(row, "base_us_a_call", us_a_call_of(base));
        json_object_set_new(row, "new_us_a_call", us_a_call_of(new));
    }
    if (*change->key == COST_KERNEL || *change->key == COST_SHAPE) {
        json_object_set_new(row, "base_pipes", describe_pipes(base));
        json_object_set_new(row, "new_pipes", describe_pipes(new));
    }
    if (*change->key == COST_SHAPE) {
        /* The vendor keeps quotes around a list of shapes. */
        size_t quote = *shapes == '"' && ends_with(shapes + 1, "\"");
        json_object_set_new(row, "shapes", json_stringn(shapes + quote, strlen(shapes) - 2 * quote));
        json_object_set_new(row, "types", json_string(types));
    }
    return row;
}

/* `whole` is what the list divides, or NULL. */
static json_t *describe_kind(const struct comparison *comparison, const struct change *changes, int kind,
                             const struct change *whole)
{
    json_t *rows = json_array();
    uint64_t explained = 0;
    for (const struct change *change = changes; change < changes + comparison->items.count; change++) {
        const struct figure *base = &change->of[RUN_BASE], *new = &change->of[RUN_NEW];
        if (*change->key != kind || !(kind == ITEM_PART ? base->occurs : base->median || new->median))
            continue;
        json_array_append_new(rows, describe_change(change));
        explained += (uint64_t)delta_of(change);
    }
    if (whole)
        json_array_append_new(rows, json_pack("{ss so ss}", "name", "(remainder)", "delta_ms",
                                              ms_of((int64_t)((uint64_t)delta_of(whole) - explained)), "verdict",
                                              "remainder"));
    return rows;
}

/* The fullest rank decides whether a job fits. */
static json_t *describe_memory(const struct cost_set sets[RUN_SIDES])
{
    int64_t peaks[RUN_SIDES] = {0};
    for (size_t side = 0; side < RUN_SIDES; side++)
        for (size_t i = 0; i < sets[side].count; i++)
            peaks[side] = MAX(peaks[side], sets[side].items[i]->peak_bytes);
    int64_t base = peaks[RUN_BASE], new = peaks[RUN_NEW];
    if (!base || !new)
        return json_null();
    return json_pack("{sI sI sI sf}", "base_bytes", (json_int_t)base, "new_bytes", (json_int_t) new, "delta_bytes",
                     (json_int_t)(new - base), "percent", round_to(100 * (double)(new - base) / (double)base, 3));
}

static bool is_across_platforms(const struct capture_costs *base, const struct capture_costs *new)
{
    return base->is_on_gpu != new->is_on_gpu && base->knows &new->knows & 1 << COST_KERNEL;
}

void comparison_describe(const struct comparison *comparison, const struct cost_set sets[RUN_SIDES], json_t *result,
                         size_t steps[RUN_SIDES])
{
    struct compared_run runs[RUN_SIDES], *base = &runs[RUN_BASE], *new = &runs[RUN_NEW];
    bool is_across = is_across_platforms(sets[RUN_BASE].items[0], sets[RUN_NEW].items[0]);
    for (size_t side = 0; side < RUN_SIDES; side++) {
        runs[side] = sum_captures(comparison->memory, &sets[side], is_across);
        steps[side] = runs[side].steps.count;
    }
    struct change *changes = ALLOCATE(comparison->memory, struct change, comparison->items.count);
    for (size_t item = 0; item < comparison->items.count; item++)
        changes[item] = (struct change){.key = comparison->items.entries[item].key,
                                        .key_length = comparison->items.entries[item].length,
                                        .steps = {steps[RUN_BASE], steps[RUN_NEW]}};
    measure_run(comparison->memory, base, RUN_BASE, changes);
    measure_run(comparison->memory, new, RUN_NEW, changes);
    const struct change wholes[WHOLE_NONE] = {changes[STEP_ITEM], changes[BUSY_ITEM], changes[PART_COMPUTE]};
    qsort(changes, comparison->items.count, sizeof *changes, compare_changes);

    bool has_devices = wholes[WHOLE_COMPUTE].of[RUN_BASE].occurs && wholes[WHOLE_COMPUTE].of[RUN_NEW].occurs;
    json_object_set_new(result, "across_platforms", json_boolean(is_across));
    json_object_set_new(result, "step", describe_change(&wholes[WHOLE_STEP]));
    json_object_set_new(result, "memory", describe_memory(sets));
    for (const struct list *list = LISTS; list < LISTS + COUNT_OF(LISTS); list++) {
        int kind = is_across ? list->kind_across : list->kind;
        bool is_known = kind != NO_LIST && (base->knows & new->knows & list->needs) == list->needs &&
                        (has_devices || list->whole == WHOLE_NONE);
        json_object_set_new(
            result, list->key,
            is_known ? describe_kind(comparison, changes, kind, list->whole == WHOLE_NONE ? NULL : &wholes[list->whole])
                     : json_array());
    }
    memory_free(comparison->memory, changes);
    compared_run_free(comparison->memory, base);
    compared_run_free(comparison->memory, new);
}
