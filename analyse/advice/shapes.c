/*
 * Finds matrix products and attention whose rows do not fill the chip's 512-byte lines, and what that costs.
 *
 * An awkward shape need not be slow, so it is held against the capture's own kernels of good shape. One of those that
 * takes 7 for 100 FLOPs and 10 bytes would take at most 14 for 150 FLOPs and 20 bytes. An awkward one of that size that
 * takes 18 has lost 4, and one that takes 12 nothing. The good kernel that gives the lowest such ceiling counts.
 */
#include "analyse/advice/advisor.h"
#include "analyse/model/sort.h"

#define PRODUCT_MULTIPLE 256
#define ATTENTION_MULTIPLE 128
/* Only the good shapes with the most time are compared with. */
#define MOST_MEASURES 64
#define NOTABLE_EXCESS 0.1

enum fit { FIT_UNKNOWN, FIT_GOOD, FIT_AWKWARD };

/* The runs of one type with the same tensors. */
struct shape {
    row_id task;     /* the first */
    uint32_t family; /* only those of one family are compared */
    enum fit fit;
    double time, runs;
    double excess_share;
};

struct survey {
    struct shape *shapes;
    size_t count, capacity;
    uint32_t *of_run; /* KEY_ABSENT for other kernels */
};

static int64_t dim_from_end(const struct profile *profile, row_id tensor, uint32_t back)
{
    return profile->tensor_dim->size[profile->tensor->first_dim[tensor] + profile->tensor->dims[tensor] - 1 - back];
}

/* FRACTAL_NZ is tiled already. */
static enum fit fit_of_product(const struct profile *profile, row_id first)
{
    enum fit fit = FIT_GOOD;
    for (row_id tensor = first; tensor < first + 2; tensor++) {
        if (profile->tensor->dims[tensor] < 2 || profile->tensor->elements[tensor] == NO_INTEGER)
            return FIT_UNKNOWN;
        if (!strstr(text_of(profile, profile->tensor->format[tensor]), "NZ") &&
            dim_from_end(profile, tensor, 0) % PRODUCT_MULTIPLE)
            fit = FIT_AWKWARD;
    }
    return fit;
}

/* In every layout the query ends with the head size or a multiple of it, and its largest other size is the length. */
static enum fit fit_of_attention(const struct profile *profile, row_id query)
{
    int64_t length = 0;
    if (profile->tensor->dims[query] < 3 || profile->tensor->elements[query] == NO_INTEGER)
        return FIT_UNKNOWN;
    for (uint32_t back = 1; back < profile->tensor->dims[query]; back++)
        length = MAX(length, dim_from_end(profile, query, back));
    return dim_from_end(profile, query, 0) % ATTENTION_MULTIPLE ||
                   (length > ATTENTION_MULTIPLE && length % ATTENTION_MULTIPLE)
               ? FIT_AWKWARD
               : FIT_GOOD;
}

static struct shape shape_of(const struct advisor *advisor, const struct run *run, bool is_product)
{
    const struct profile *profile = advisor->profile;
    row_id list = profile->kernel->tensors[profile->task->kernel[run->task]], first = profile->tensor_list->first[list];
    struct shape shape = {run->task,
                          .family = (is_product ? 0 : run->type + 1) << 8 | profile->task_work->precision[run->task]};
    if (profile->tensor_list->inputs[list] >= 2)
        shape.fit = is_product ? fit_of_product(profile, first) : fit_of_attention(profile, first);
    return shape;
}

static struct survey survey_shapes(const struct advisor *advisor)
{
    const struct profile *profile = advisor->profile;
    bool *is_product = types_matching(advisor, "MatMul|MatMulV[0-9]|BatchMatMul|BatchMatMulV[0-9]");
    bool *is_attention = types_matching(advisor, "FlashAttentionScore*");
    struct survey survey = {.of_run = no_rows(profile->memory, advisor->run_count)};
    struct key_map numbers = {.memory = profile->memory};
    for (size_t i = 0; i < advisor->run_count; i++) {
        const struct run *run = &advisor->runs[i];
        row_id list = profile->kernel->tensors[profile->task->kernel[run->task]];
        if (!(is_product[run->type] || is_attention[run->type]) || list == NO_ROW)
            continue;
        uint32_t number = survey.of_run[i] = key_map_number(&numbers, key_of_pair(run->type, list));
        if (number >= survey.count) {
            survey.shapes =
                memory_grow(profile->memory, survey.shapes, &survey.capacity, number + 1, sizeof *survey.shapes);
            survey.shapes[survey.count++] = shape_of(advisor, run, is_product[run->type]);
        }
        survey.shapes[number].time += (double)duration_of(advisor, i);
        survey.shapes[number].runs++;
    }
    key_map_free(&numbers);
    memory_free(profile->memory, is_product);
    memory_free(profile->memory, is_attention);
    return survey;
}

/* The most that one run of `shape` should take, going by `good`; NaN if that tells nothing. */
static double ceiling_from(const struct task_work_table *work, const struct shape *shape, const struct shape *good)
{
    double flops = work->flops[shape->task] / work->flops[good->task];
    double bytes = work->bytes[shape->task] / work->bytes[good->task];
    if (shape->family != good->family || !isfinite(flops) || !isfinite(bytes))
        return NO_REAL;
    return good->time / good->runs * MAX(MAX(flops, bytes), 1);
}

/* Returns whether any awkward shape had a good one to compare with. */
static bool find_excess(const struct profile *profile, struct survey *survey)
{
    struct sort_item *good = ALLOCATE(profile->memory, struct sort_item, survey->count);
    size_t good_count = 0;
    bool has_compared = false;
    for (row_id i = 0; i < survey->count; i++)
        if (survey->shapes[i].fit == FIT_GOOD)
            good[good_count++] = (struct sort_item){~real_key(survey->shapes[i].time), i};
    sort_items(profile->memory, good, good_count);
    for (size_t i = 0; i < survey->count; i++) {
        struct shape *shape = &survey->shapes[i];
        double ceiling = NO_REAL;
        for (size_t j = 0; shape->fit == FIT_AWKWARD && j < MIN(good_count, MOST_MEASURES); j++)
            ceiling = fmin(ceiling, ceiling_from(profile->task_work, shape, &survey->shapes[good[j].row]));
        has_compared |= !isnan(ceiling);
        shape->excess_share = ceiling * shape->runs < shape->time ? 1 - ceiling * shape->runs / shape->time : 0;
    }
    memory_free(profile->memory, good);
    return has_compared;
}

void check_shapes(struct advisor *advisor)
{
    const struct profile *profile = advisor->profile;
    if (!has_runs(advisor))
        return;
    bool has_shapes = false;
    for (row_id list = 0; list < profile->tensors->count; list++)
        has_shapes |= profile->tensor_list->has_dims[list];
    if (!has_shapes) {
        give_up(advisor, OUTCOME_UNCHECKED, "The kernels' shapes were not recorded; collect at level 1.");
        return;
    }
    struct survey survey = survey_shapes(advisor);
    bool has_compared = find_excess(profile, &survey);
    const struct shape *worst = NULL;
    for (size_t run = 0; run < advisor->run_count; run++) {
        const struct shape *shape = survey.of_run[run] == KEY_ABSENT ? NULL : &survey.shapes[survey.of_run[run]];
        if (!shape || shape->fit != FIT_AWKWARD)
            continue;
        count_occurrence(advisor, duration_of(advisor, run));
        stake_end_of_run(advisor, run, shape->excess_share);
        worst = shape->excess_share * shape->time > (worst ? worst->excess_share * worst->time : 0) ? shape : worst;
    }
    if (advisor->found.occurrences && !has_compared)
        give_up(advisor, OUTCOME_UNMEASURED, "There is no kernel of good shape to compare them with.");
    if (worst && worst->excess_share >= NOTABLE_EXCESS)
        advisor->found.note = strings_printf(
            profile->strings, "The costliest, with inputs %.80s, takes %.1f times as long as good shapes suggest.",
            text_of(profile,
                    profile->tensors->input_shapes[profile->kernel->tensors[profile->task->kernel[worst->task]]]),
            1 / (1 - worst->excess_share));
    memory_free(profile->memory, survey.shapes);
    memory_free(profile->memory, survey.of_run);
}
