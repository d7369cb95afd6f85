/* Sets apart the ranks with little work, such as replicas on dummy batches, which are no measure for others. */
#include "analyse/findings/find.h"

#include <inttypes.h>

/* A rank is light with less than this part of the work of the busiest of its stage. */
#define LIGHT_PART (1.0 / 3)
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

/* Returns the busiest rank, or NULL if none is light beside it. */
static const struct rank_means *mark_light_ranks(struct diagnosis *diagnosis, unsigned stage)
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
    size_t light = 0, loaded = 0;
    for (struct rank_means *rank = diagnosis->ranks; rank < end; rank++) {
        if (!is_at(rank, stage))
            continue;
        rank->is_underloaded = work_ms(rank, busiest, &rows) < LIGHT_PART * most * window_part(rank, busiest);
        ++*(rank->is_underloaded ? &light : &loaded);
    }
    key_map_free(&rows);
    for (struct rank_means *rank = diagnosis->ranks; loaded < FEWEST_LOADED && rank < end; rank++)
        rank->is_underloaded &= !is_at(rank, stage);
    return light && loaded >= FEWEST_LOADED ? busiest : NULL;
}

/* How much less of the rank's step is compute than of the busiest's. */
static double shortfall_ms(const struct rank_means *rank, const struct rank_means *busiest)
{
    return busiest->parts[PART_COMPUTE] * window_part(rank, busiest) - rank->parts[PART_COMPUTE];
}

static void report_load(struct diagnosis *diagnosis, const struct rank_means *busiest)
{
    int64_t *numbers = ALLOCATE(diagnosis->job->memory, int64_t, diagnosis->rank_count);
    const struct rank_means *worst = NULL;
    size_t light = 0, at_stage = 0;
    double shortfalls = 0;
    for (const struct rank_means *rank = diagnosis->ranks; rank < diagnosis->ranks + diagnosis->rank_count; rank++) {
        if (!is_at(rank, busiest->stage_of_pipeline))
            continue;
        at_stage++;
        shortfalls += shortfall_ms(rank, busiest);
        if (!rank->is_underloaded)
            continue;
        numbers[light++] = rank->rank;
        worst = !worst || shortfall_ms(rank, busiest) > shortfall_ms(worst, busiest) ? rank : worst;
    }
    if (worst && shortfall_ms(worst, busiest) > 0) {
        struct finding_row finding = finding_of(diagnosis, "uneven_load", shortfall_ms(worst, busiest), worst, worst);
        finding.evidence = EVIDENCE_KERNELS;
        finding.gain_ms = MIN(shortfalls / (double)at_stage, finding.ms);
        finding.title = SAY(diagnosis, "lost to uneven load");
        finding.text = SAY(diagnosis,
                           "Rank%s %s %s little work: rank %" PRId64 " computes %s%s, against %s on rank %" PRId64
                           ". Light and loaded ranks are not compared with each other.",
                           light > 1 ? "s" : "", name_ranges(diagnosis, numbers, light), light > 1 ? "have" : "has",
                           worst->rank, name_ms(diagnosis, worst->parts[PART_COMPUTE]), per_step(worst),
                           name_ms(diagnosis, busiest->parts[PART_COMPUTE]), busiest->rank);
        finding.next = SAY(diagnosis, "Spread the requests or samples evenly, or capture while all ranks are loaded.");
        finding_add(diagnosis->findings, finding);
    }
    memory_free(diagnosis->job->memory, numbers);
}

void find_uneven_load(struct diagnosis *diagnosis)
{
    for (unsigned stage = 0; stage < PIPELINE_STAGES; stage++) {
        const struct rank_means *busiest = mark_light_ranks(diagnosis, stage);
        if (busiest)
            report_load(diagnosis, busiest);
    }
}
