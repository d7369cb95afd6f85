#include "analyse/report/comparison.h"

#include "analyse/model/sort.h"
#include "analyse/report/step_costs.h"
#include "schemas/accounting.h"

#include <stdlib.h>

/* An item's key is its kind, and then its name, shapes and types, each with a terminator. */
enum { ITEM_PART = COST_KIND_COUNT, ITEM_STEP };

/* In spreads of a single step; about three standard errors of a median. */
#define NOISE_FACTOR 3
/* No two runs agree more closely than this, however steady each is. */
#define LEAST_NOISE_SHARE 0.01
#define LEAST_NOISE_NS 1000

struct cost_sample {
    uint32_t item, step;
    double time, calls; /* summed over the ranks */
};

struct figure {
    int64_t median, spread;
    double calls;
    bool occurs;
};

struct change {
    const char *key;
    size_t key_length;
    struct figure of[RUN_SIDES];
};

struct comparison comparison_empty(struct memory *memory)
{
    struct compared_run run = {.steps = {.memory = memory}, .places = {.memory = memory}};
    return (struct comparison){memory, byte_map_empty(memory), {run, run}};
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
    size_t known = run->places.count;
    uint32_t place = key_map_number(&run->places, key_of_pair(sample.item, sample.step));
    if (place == known) {
        run->samples = memory_grow(memory, run->samples, &run->sample_capacity, known + 1, sizeof sample);
        run->samples[place] = sample;
        return;
    }
    run->samples[place].time += sample.time;
    run->samples[place].calls += sample.calls;
}

static void add_step(struct comparison *comparison, struct compared_run *run, struct buffer *key,
                     const struct step_account_table *steps, row_id row)
{
    size_t known = run->steps.count;
    uint32_t step = key_map_number(&run->steps, (uint64_t)steps->number[row]);
    run->step_ranks =
        memory_grow(comparison->memory, run->step_ranks, &run->step_capacity, known + 1, sizeof(uint32_t));
    run->step_ranks[step] = step == known ? 1 : run->step_ranks[step] + 1;
    const double ms[PART_COUNT + 1] = {steps->compute_ms[row], steps->peer_wait_ms[row], steps->communication_ms[row],
                                       steps->copy_ms[row],    steps->idle_ms[row],      steps->total_ms[row]};
    static const char *const NAMES[PART_COUNT + 1] = {"compute", "peer_wait", "communication", "copy", "idle", "step"};
    for (size_t part = 0; part <= PART_COUNT; part++) {
        uint32_t item =
            item_for(comparison, key, part < PART_COUNT ? ITEM_PART : ITEM_STEP, (const char *[]){NAMES[part], "", ""});
        add_sample(comparison->memory, run, (struct cost_sample){item, step, ms[part] * 1e6, 0});
    }
}

void comparison_add(struct comparison *comparison, enum run_side side, const struct profile *profile)
{
    struct compared_run *run = &comparison->runs[side];
    const struct step_cost_table *costs = profile->step_cost;
    struct buffer key = {.memory = comparison->memory};
    for (row_id step = 0; step < profile->step_account->count; step++)
        add_step(comparison, run, &key, profile->step_account, step);
    for (row_id row = 0; row < costs->count; row++) {
        const char *texts[] = {text_of(profile, costs->name[row]), text_of(profile, costs->shapes[row]),
                               text_of(profile, costs->types[row])};
        uint32_t step = key_map_get(&run->steps, (uint64_t)profile->step_account->number[costs->step[row]]);
        add_sample(comparison->memory, run,
                   (struct cost_sample){item_for(comparison, &key, costs->kind[row], texts), step,
                                        (double)costs->time[row], (double)costs->calls[row]});
        run->has_shapes |= *texts[1] != '\0';
        run->has_operators |= costs->kind[row] == COST_HOST;
    }
    buffer_free(&key);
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
        size_t place = MIN(below + i, total - 1);
        neighbours[i] = place < zeros ? 0 : values[place - zeros];
    }
    return neighbours[0] + (neighbours[1] - neighbours[0]) * (position - (double)below);
}

/* Bounded, so that sums over any number of items stay in range. */
static int64_t whole_ns(double ns)
{
    return llround(MIN(MAX(ns, 0), 1e15));
}

static void measure_run(struct memory *memory, const struct compared_run *run, enum run_side side,
                        struct change *changes)
{
    size_t count = run->places.count, steps = run->steps.count;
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
            times[i] = sample->time / run->step_ranks[sample->step];
            calls[i] = sample->calls / run->step_ranks[sample->step];
        }
        qsort(times, present, sizeof *times, compare_reals);
        qsort(calls, present, sizeof *calls, compare_reals);
        changes[order[first].key].of[side] =
            (struct figure){whole_ns(quantile(times, present, steps, 0.5)),
                            whole_ns((quantile(times, present, steps, 0.9) - quantile(times, present, steps, 0.1)) / 2),
                            quantile(calls, present, steps, 0.5), true};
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
static double noise_of(const struct comparison *comparison, const struct change *change)
{
    double noise = 0;
    for (size_t side = 0; side < RUN_SIDES; side++) {
        if (comparison->runs[side].steps.count < 2)
            return -1;
        noise += NOISE_FACTOR * (double)change->of[side].spread / sqrt((double)comparison->runs[side].steps.count);
    }
    return MAX(noise, MAX(LEAST_NOISE_SHARE * (double)change->of[RUN_BASE].median, LEAST_NOISE_NS));
}

static json_t *ms_of(int64_t ns)
{
    return json_real((double)ns / 1e6);
}

static json_t *describe_change(const struct comparison *comparison, const struct change *change)
{
    const struct figure *base = &change->of[RUN_BASE], *new = &change->of[RUN_NEW];
    const char *name = change->key + 1, *shapes = name + strlen(name) + 1, *types = shapes + strlen(shapes) + 1;
    int64_t delta = delta_of(change);
    double noise = noise_of(comparison, change);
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
    if (*change->key < COST_KIND_COUNT) {
        json_object_set_new(row, "base_calls", json_real(round_to(base->calls, 3)));
        json_object_set_new(row, "new_calls", json_real(round_to(new->calls, 3)));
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
        if (*change->key != kind || (kind != ITEM_PART && !change->of[RUN_BASE].median && !change->of[RUN_NEW].median))
            continue;
        json_array_append_new(rows, describe_change(comparison, change));
        explained += (uint64_t)delta_of(change);
    }
    if (whole)
        json_array_append_new(rows, json_pack("{ss so ss}", "name", "(remainder)", "delta_ms",
                                              ms_of((int64_t)((uint64_t)delta_of(whole) - explained)), "verdict",
                                              "remainder"));
    return rows;
}

void comparison_describe(const struct comparison *comparison, json_t *result)
{
    const struct compared_run *base = &comparison->runs[RUN_BASE], *new = &comparison->runs[RUN_NEW];
    struct change *changes = ALLOCATE(comparison->memory, struct change, comparison->items.count);
    for (size_t item = 0; item < comparison->items.count; item++)
        changes[item] = (struct change){.key = comparison->items.entries[item].key,
                                        .key_length = comparison->items.entries[item].length};
    measure_run(comparison->memory, base, RUN_BASE, changes);
    measure_run(comparison->memory, new, RUN_NEW, changes);
    /* The first step added the parts and the total, before any other item. */
    struct change compute = changes[PART_COMPUTE], step = changes[PART_COUNT];
    qsort(changes, comparison->items.count, sizeof *changes, compare_changes);

    bool has_operators = base->has_operators && new->has_operators, has_shapes = base->has_shapes &&new->has_shapes;
    json_object_set_new(result, "step", describe_change(comparison, &step));
    json_object_set_new(result, "parts", describe_kind(comparison, changes, ITEM_PART, &step));
    json_object_set_new(result, "kernels", describe_kind(comparison, changes, COST_KERNEL, &compute));
    json_object_set_new(result, "operators",
                        has_operators ? describe_kind(comparison, changes, COST_OPERATOR, &compute) : json_array());
    json_object_set_new(result, "shapes",
                        has_shapes ? describe_kind(comparison, changes, COST_SHAPE, &compute) : json_array());
    json_object_set_new(result, "host",
                        has_operators ? describe_kind(comparison, changes, COST_HOST, NULL) : json_array());
    memory_free(comparison->memory, changes);
}
