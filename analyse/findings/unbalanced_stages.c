/*
 * Finds the stage of a pipeline that has more work than the others, and what that work is.
 *
 * A pipeline goes at the pace of its heaviest stage. With stages that compute 231 and 400 ms, the first waits 169 for
 * the difference, and an even split would gain up to 85. A stage counts with the median of its ranks, less what slow
 * kernels explain, so a faulty NPU does not pass for a heavy stage.
 */
#include "analyse/findings/advice.h"
#include "analyse/findings/finder.h"
#include "analyse/findings/gains.h"
#include "analyse/findings/phrases.h"
#include "analyse/model/advice.h"
#include "analyse/model/sort.h"

#include <inttypes.h>

/* The heaviest stage must compute this many times as long as the lightest, and the difference be this share of a step.
 */
#define LEAST_RATIO 1.15
#define LEAST_SHARE 0.05
/* The ranks of a stage are alike if they differ by less than this. */
#define ALIKE 0.05
#define TYPES_NAMED 3

/* Without metadata, the peers of sends and receives tell the first and the last stage from the others. */
static struct stage stage_of_account(const struct rank_means *rank)
{
    static const int64_t BY_NEIGHBOURS[PIPELINE_STAGES] = {-1, 0, 2, 1};
    struct stage stage = stage_of(rank->member);
    return stage.count > 1 ? stage : (struct stage){BY_NEIGHBOURS[rank->stage_of_pipeline], 0};
}

static double work_ms(const struct rank_means *rank)
{
    return rank->parts[PART_COMPUTE] - rank->slow_kernel_ms;
}

static bool computes_too_long(const struct diagnosis *diagnosis, size_t index)
{
    const struct finding_table *findings = diagnosis->findings;
    for (row_id row = 0; row < findings->count; row++)
        if (findings->kind[row] == FINDING_LATE_RANK && findings->subject[row] == index &&
            findings->evidence[row] == EVIDENCE_KERNELS)
            return true;
    return false;
}

/* The accounts that can stand for their stage, by stage and then by work. The caller frees them. */
static struct sort_item *accounts_by_stage(const struct diagnosis *diagnosis, size_t *count)
{
    struct sort_item *items = ALLOCATE(diagnosis->job->memory, struct sort_item, diagnosis->rank_count);
    *count = 0;
    for (row_id i = 0; i < diagnosis->rank_count; i++) {
        const struct rank_means *rank = &diagnosis->ranks[i];
        if (has_parts(rank) && rank->is_main && !rank->is_underloaded && !rank->has_lost_steps &&
            !computes_too_long(diagnosis, i) && stage_of_account(rank).number >= 0)
            items[(*count)++] = (struct sort_item){real_key(work_ms(rank)), i};
    }
    sort_items(diagnosis->job->memory, items, *count);
    for (size_t i = 0; i < *count; i++)
        items[i].key = (uint64_t)stage_of_account(&diagnosis->ranks[items[i].row]).number;
    sort_items(diagnosis->job->memory, items, *count);
    return items;
}

/* The median one, or else the nearest to it that lists its kernels and is about as busy. */
static const struct rank_means *typical_of(const struct diagnosis *diagnosis, const struct sort_item *stage,
                                           size_t count)
{
    const struct rank_means *median = &diagnosis->ranks[stage[(count - 1) / 2].row];
    for (size_t i = 0; !median->profile->kernel_group->count && i < count; i++) {
        const struct rank_means *rank = &diagnosis->ranks[stage[i].row];
        if (rank->profile->kernel_group->count && fabs(work_ms(rank) - work_ms(median)) < ALIKE * work_ms(median))
            return rank;
    }
    return median;
}

/* An even split: the kernels of each stage take the mean of the stages. */
static void add_causes(struct diagnosis *diagnosis, row_id row, const struct sort_item *items, size_t count,
                       double mean)
{
    for (size_t first = 0, end; first < count; first = end) {
        end = end_of_key(items, count, first);
        double work = work_ms(typical_of(diagnosis, items + first, end - first));
        for (size_t i = first; work > 0 && i < end; i++)
            add_cause(
                diagnosis, row,
                (struct change){KERNEL_WORK, .factor = mean / work, .rank = diagnosis->ranks[items[i].row].member});
    }
}

static void compare_stages(struct diagnosis *diagnosis, const struct sort_item *items, size_t count)
{
    const struct rank_means *heavy = NULL, *light = NULL;
    size_t stages = 0;
    double sum = 0;
    for (size_t first = 0, end; first < count; first = end, stages++) {
        end = end_of_key(items, count, first);
        const struct rank_means *typical = typical_of(diagnosis, items + first, end - first);
        heavy = !heavy || work_ms(typical) > work_ms(heavy) ? typical : heavy;
        light = !light || work_ms(typical) < work_ms(light) ? typical : light;
        sum += work_ms(typical);
    }
    if (stages < 2 || work_ms(heavy) < LEAST_RATIO * work_ms(light))
        return;
    double ms = MIN(work_ms(heavy) - work_ms(light), light->total - light->parts[PART_COMPUTE]);
    if (ms <= 0 || ms < LEAST_SHARE * light->total)
        return;
    struct finding_row finding = finding_of(diagnosis, FINDING_UNBALANCED_STAGES, ms, light, heavy);
    finding.evidence = EVIDENCE_KERNELS;
    finding.gain_ms = MIN(work_ms(heavy) - sum / (double)stages, ms);
    finding.found_ms = work_ms(heavy);
    finding.usual_ms = work_ms(light);
    row_id row = finding_add(diagnosis->findings, finding);
    if (!gives_only_bounds(&diagnosis->path))
        add_causes(diagnosis, row, items, count, sum / (double)stages);
}

void find_unbalanced_stages(struct diagnosis *diagnosis)
{
    if (diagnosis->job->rank_count < 2)
        return;
    size_t count;
    struct sort_item *items = accounts_by_stage(diagnosis, &count);
    compare_stages(diagnosis, items, count);
    memory_free(diagnosis->job->memory, items);
}

static bool is_last(struct stage stage)
{
    return stage.number == (stage.count ? stage.count - 1 : 2);
}

/* Such as "the last stage (ranks 2,3)". Widens `spread` to how much its ranks differ, if it has several. */
static const char *name_stage(const struct diagnosis *diagnosis, const struct rank_means *of, double *spread)
{
    struct stage stage = stage_of_account(of);
    int64_t *ranks = ALLOCATE(diagnosis->job->memory, int64_t, diagnosis->rank_count);
    size_t count = 0;
    double least = INFINITY, most = 0;
    for (const struct rank_means *rank = diagnosis->ranks; rank < diagnosis->ranks + diagnosis->rank_count; rank++) {
        if (!rank->is_main || !has_parts(rank) || stage_of_account(rank).number != stage.number)
            continue;
        ranks[count++] = rank->rank;
        least = MIN(least, rank->parts[PART_COMPUTE]);
        most = MAX(most, rank->parts[PART_COMPUTE]);
    }
    *spread = MAX(*spread, count > 1 && least > 0 ? most / least - 1 : INFINITY);
    const char *name = !stage.number    ? "the first stage"
                       : is_last(stage) ? "the last stage"
                       : stage.count    ? format_text(diagnosis, "stage %" PRId64, stage.number)
                                        : "the middle stages";
    name = format_text(diagnosis, "%s (%s)", name, format_numbered(diagnosis, "rank", ranks, count));
    memory_free(diagnosis->job->memory, ranks);
    return name;
}

/* Matrix products of shapes that the other rank does not have. */
static double own_products_ms(const struct diagnosis *diagnosis, const struct rank_means *rank,
                              const struct rank_means *other)
{
    const struct kernel_group_table *groups = rank->profile->kernel_group, *others = other->profile->kernel_group;
    struct key_map shared = {.memory = diagnosis->job->memory};
    double ms = 0;
    for (row_id row = 0; row < others->count; row++)
        key_map_number(&shared, key_of_pair(others->type[row], others->shapes[row]));
    for (row_id row = 0; row < groups->count; row++)
        if (strcasestr(finding_text(diagnosis, groups->type[row]), "MatMul") &&
            has_shapes(diagnosis, groups->shapes[row]) &&
            key_map_get(&shared, key_of_pair(groups->type[row], groups->shapes[row])) == KEY_ABSENT)
            ms += groups->ms[row];
    key_map_free(&shared);
    return ms;
}

static const char *name_extra_types(const struct diagnosis *diagnosis, const struct rank_means *heavy,
                                    const struct rank_means *light, double least)
{
    const struct kernel_type_table *types = heavy->profile->kernel_type, *others = light->profile->kernel_type;
    struct memory *memory = diagnosis->job->memory;
    struct key_map rows = {.memory = memory};
    struct sort_item *order = ALLOCATE(memory, struct sort_item, types->count);
    double *extra = ALLOCATE(memory, double, types->count);
    for (row_id row = 0; row < others->count; row++)
        *key_map_at(&rows, others->type[row]) = row;
    for (row_id row = 0; row < types->count; row++) {
        row_id same = key_map_get(&rows, types->type[row]);
        extra[row] = types->ms[row] - (same == KEY_ABSENT ? 0 : others->ms[same]);
        order[row] = (struct sort_item){~real_key(extra[row]), row};
    }
    sort_items(memory, order, types->count);
    const char *text = "";
    for (size_t i = 0; i < MIN(types->count, TYPES_NAMED) && extra[order[i].row] >= least; i++)
        text =
            format_text(diagnosis, "%s%s %s in %s", text, i ? "," : " It has",
                        format_ms(diagnosis, extra[order[i].row]), finding_text(diagnosis, types->type[order[i].row]));
    key_map_free(&rows);
    memory_free(memory, order);
    memory_free(memory, extra);
    return *text ? format_text(diagnosis, "%s more.", text) : "";
}

/* Sets the advice too. The last stage alone turns hidden states into logits, and those into the loss. */
static const char *name_extra_work(const struct diagnosis *diagnosis, row_id row, const struct rank_means *heavy,
                                   const struct rank_means *light)
{
    struct finding_table *findings = diagnosis->findings;
    double extra = findings->found_ms[row] - findings->usual_ms[row];
    findings->next[row] = format_id(diagnosis, "Move layers from that stage to the lighter ones.");
    if (!heavy->profile->kernel_group->count || !light->profile->kernel_group->count)
        return "";
    double head = is_last(stage_of_account(heavy)) ? own_products_ms(diagnosis, heavy, light) : 0;
    double loss = advice_ms(heavy->profile, RULE_unfused_loss) > 0 && advice_ms(light->profile, RULE_unfused_loss) <= 0
                      ? heavy->profile->advice->own_ms[RULE_unfused_loss]
                      : 0;
    if (head <= 0 || head + loss < extra / 2 || head > 2 * extra)
        return name_extra_types(diagnosis, heavy, light, ALIKE * extra);
    findings->next[row] =
        format_id(diagnosis, "Give the last stage fewer layers (Megatron: --decoder-last-pipeline-num-layers)%s.",
                  loss > 0 ? ", and use a fused loss, such as torch_npu.npu_cross_entropy_loss" : "");
    return format_text(diagnosis, " It alone has %s in the matrix products of the head%s.", format_ms(diagnosis, head),
                       loss > 0 ? format_text(diagnosis, ", and %s in an unfused loss", format_ms(diagnosis, loss))
                                : "");
}

void word_unbalanced_stages(const struct diagnosis *diagnosis, row_id row)
{
    struct finding_table *findings = diagnosis->findings;
    const struct rank_means *heavy = &diagnosis->ranks[findings->subject[row]];
    const struct rank_means *light = &diagnosis->ranks[findings->measured_on[row]];
    double spread = 0, ms = findings->ms[row];
    const char *heavy_name = name_stage(diagnosis, heavy, &spread), *light_name = name_stage(diagnosis, light, &spread);
    double counted = costliest_ms(diagnosis, symptom_of_imbalance(light));
    findings->shared_ms[row] = MIN(MAX(counted, 0), ms);
    findings->title[row] = format_id(diagnosis, "spent waiting for a pipeline stage that has more work");
    findings->text[row] = format_id(
        diagnosis,
        "The pipeline is unbalanced: %s computes %s against %s on %s.%s%s The lighter stage waits %s for it%s.",
        heavy_name, format_ms_a_step(diagnosis, heavy, findings->found_ms[row]),
        format_ms(diagnosis, findings->usual_ms[row]), light_name, name_extra_work(diagnosis, row, heavy, light),
        spread < ALIKE
            ? format_text(diagnosis, " No rank is at fault for this: those of each stage agree within %.1f%%.",
                          ceil(1000 * spread) / 10)
            : "",
        format_ms(diagnosis, ms),
        counted < ms       ? ""
        : light->has_peers ? ", as part of its wait for other stages"
                           : ", as part of the communication that no compute hides");
    if (findings->gain_ms[row] < ALIKE * ms)
        findings->next[row] = format_id(diagnosis,
                                        "An even split gains little until the stages work side by side: run "
                                        "more micro-batches, and see npuanalyse path. %s",
                                        finding_text(diagnosis, findings->next[row]));
}
