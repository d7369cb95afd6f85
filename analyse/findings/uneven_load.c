/*
 * Sets apart the underloaded ranks, such as a server's replicas on dummy batches, which are no measure for others.
 *
 * With kernel times of 30, 29, 2 and 2 ms a step, the median would make the first two slow or late. So ranks below a
 * third of the busiest of their stage are marked, later finders compare them only with each other, and the gap itself
 * is the finding. Kernels of known shapes count at the busiest rank's speed, so a slow NPU does not pass for a busy
 * one.
 */
#include "analyse/findings/finder.h"
#include "analyse/findings/gains.h"

/* A rank is underloaded with less than this part of the work of the busiest of its stage. */
#define UNDERLOADED_PART (1.0 / 3)
/* One rank that computes much longer than all others is a culprit instead. */
#define FEWEST_LOADED 2

static struct key_map groups_with_shapes(const struct diagnosis *diagnosis, const struct rank_means *rank)
{
    const struct kernel_group_table *groups = rank->profile->kernel_group;
    struct key_map rows = {.memory = diagnosis->job->memory};
    for (row_id row = 0; row < groups->count; row++)
        if (has_shapes(diagnosis, groups->shapes[row]))
            *key_map_at(&rows, key_of_pair(groups->type[row], groups->shapes[row])) = row;
    return rows;
}

/* The rank's kernel time a step at the speed of `measure`, so that a slow NPU does not pass for a busy one. */
static double work_ms(const struct rank_means *rank, const struct rank_means *measure, const struct key_map *its_rows)
{
    const struct kernel_group_table *groups = rank->profile->kernel_group, *its = measure->profile->kernel_group;
    double ms = 0, steps = (double)measure->profile->step_account->count / rank->profile->step_account->count;
    for (row_id row = 0; row < groups->count; row++) {
        row_id same = key_map_get(its_rows, key_of_pair(groups->type[row], groups->shapes[row]));
        if (!groups->communicates[row])
            ms += same == KEY_ABSENT ? groups->ms[row]
                                     : its->ms[same] * steps * (double)groups->calls[row] / (double)its->calls[same];
    }
    return ms;
}

static bool is_at(const struct rank_means *rank, unsigned stage)
{
    return rank->has_device && rank->is_main && !rank->has_lost_steps && rank->stage_of_pipeline == stage;
}

/* A shorter window holds less work at the same load. */
static double window_part(const struct rank_means *rank, const struct rank_means *busiest)
{
    return MIN(rank->total / busiest->total, 1);
}

/* Returns the busiest rank, or NULL if none is underloaded beside it. */
static const struct rank_means *mark_underloaded_ranks(struct diagnosis *diagnosis, unsigned stage)
{
    struct rank_means *end = diagnosis->ranks + diagnosis->rank_count;
    const struct rank_means *busiest = NULL;
    for (const struct rank_means *rank = diagnosis->ranks; rank < end; rank++)
        if (is_at(rank, stage) && (!busiest || rank->parts[PART_COMPUTE] > busiest->parts[PART_COMPUTE]))
            busiest = rank;
    if (!busiest)
        return NULL;
    struct key_map rows = groups_with_shapes(diagnosis, busiest);
    double most = work_ms(busiest, busiest, &rows);
    size_t underloaded = 0, loaded = 0;
    for (struct rank_means *rank = diagnosis->ranks; rank < end; rank++) {
        if (!is_at(rank, stage))
            continue;
        rank->is_underloaded = work_ms(rank, busiest, &rows) < UNDERLOADED_PART * most * window_part(rank, busiest);
        ++*(rank->is_underloaded ? &underloaded : &loaded);
    }
    key_map_free(&rows);
    for (struct rank_means *rank = diagnosis->ranks; loaded < FEWEST_LOADED && rank < end; rank++)
        rank->is_underloaded &= !is_at(rank, stage);
    return underloaded && loaded >= FEWEST_LOADED ? busiest : NULL;
}

/* How much less of the rank's step is compute than of the busiest's. */
static double shortfall_ms(const struct rank_means *rank, const struct rank_means *busiest)
{
    return busiest->parts[PART_COMPUTE] * window_part(rank, busiest) - rank->parts[PART_COMPUTE];
}

/* Gives every rank of the stage the same time in kernels. */
static void even_out(struct diagnosis *diagnosis, row_id row, const struct rank_means *busiest, double mean_ms)
{
    for (const struct rank_means *rank = diagnosis->ranks; rank < diagnosis->ranks + diagnosis->rank_count; rank++)
        if (is_at(rank, busiest->stage_of_pipeline) && rank->parts[PART_COMPUTE] > 0)
            add_cause(diagnosis, row,
                      (struct change){KERNEL_WORK, .rank = rank->member,
                                      .factor = mean_ms * window_part(rank, busiest) / rank->parts[PART_COMPUTE]});
}

static void add_finding(struct diagnosis *diagnosis, const struct rank_means *busiest)
{
    const struct rank_means *worst = NULL;
    size_t at_stage = 0;
    double shortfalls = 0;
    for (const struct rank_means *rank = diagnosis->ranks; rank < diagnosis->ranks + diagnosis->rank_count; rank++) {
        if (!is_at(rank, busiest->stage_of_pipeline))
            continue;
        at_stage++;
        shortfalls += shortfall_ms(rank, busiest);
        if (!rank->is_underloaded)
            continue;
        worst = !worst || shortfall_ms(rank, busiest) > shortfall_ms(worst, busiest) ? rank : worst;
    }
    if (worst && shortfall_ms(worst, busiest) > 0) {
        struct finding_row finding =
            finding_of(diagnosis, FINDING_UNEVEN_LOAD, shortfall_ms(worst, busiest), worst, worst);
        finding.evidence = EVIDENCE_KERNELS;
        finding.gain_ms = MIN(shortfalls / (double)at_stage, finding.ms);
        finding.found_ms = worst->parts[PART_COMPUTE];
        finding.usual_ms = busiest->parts[PART_COMPUTE];
        finding.detail = (uint32_t)(busiest - diagnosis->ranks);
        even_out(diagnosis, finding_add(diagnosis->findings, finding), busiest,
                 busiest->parts[PART_COMPUTE] - shortfalls / (double)at_stage);
    }
}

void find_uneven_load(struct diagnosis *diagnosis)
{
    for (unsigned stage = 0; stage < PIPELINE_STAGES; stage++) {
        const struct rank_means *busiest = mark_underloaded_ranks(diagnosis, stage);
        if (busiest)
            add_finding(diagnosis, busiest);
    }
}
