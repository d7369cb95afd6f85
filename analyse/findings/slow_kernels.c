/*
 * Finds the types of kernel that are slower on one rank than on the others. Calls are compared shape by shape: if a
 * rank's 27 MatMul calls take 11.2 ms, and the same calls at each shape's median over the ranks take 7.5 ms, they are
 * 1.5 times as slow and cost 3.7 ms.
 */
#include "analyse/findings/finder.h"
#include "analyse/findings/gains.h"
#include "analyse/findings/samples.h"

/* A kernel is slow by this factor if it costs this share of the step... */
#define SLOW_KERNEL 1.15
#define SLOW_KERNEL_SHARE 0.005
/* ...and by this one at almost any cost, if even its fastest call is slow. */
#define VERY_SLOW_KERNEL 1.4
#define VERY_SLOW_KERNEL_SHARE 0.0001

/* All shapes of one type on one rank. */
struct type_time {
    string_id type;
    int64_t calls;
    double ms, usual_ms, least_ms; /* least_ms: if every call were as fast as the fastest of its shape */
};

struct slow_rank {
    struct type_time worst, *times; /* the second has the slow types */
    size_t types;
};

static bool is_slow(const struct type_time *time, double step_ms)
{
    double lost = time->ms - time->usual_ms;
    return (time->ms >= SLOW_KERNEL * time->usual_ms && lost >= SLOW_KERNEL_SHARE * step_ms) ||
           (time->calls > 1 && time->least_ms >= VERY_SLOW_KERNEL * time->usual_ms &&
            lost >= VERY_SLOW_KERNEL_SHARE * step_ms);
}

/* `usual` is the usual time of one call for each row of the rank's kernel_group. */
static struct slow_rank judge_kernels(struct memory *memory, struct rank_means *rank, const double *usual)
{
    const struct kernel_group_table *groups = rank->profile->kernel_group;
    struct type_time *times = ALLOCATE(memory, struct type_time, groups->count);
    struct key_map types = {.memory = memory};
    for (row_id row = 0; row < groups->count; row++) {
        if (usual[row] <= 0 || groups->communicates[row])
            continue;
        struct type_time *time = &times[key_map_number(&types, groups->type[row])];
        double calls_a_step = (double)groups->calls[row] / rank->profile->step_account->count;
        time->type = groups->type[row];
        time->calls += groups->calls[row];
        time->ms += groups->ms[row];
        time->usual_ms += calls_a_step * usual[row];
        time->least_ms += calls_a_step * groups->shortest_ms[row];
    }
    struct slow_rank slow = {.times = times};
    for (const struct type_time *time = times; time < times + types.count; time++) {
        if (!is_slow(time, rank->total))
            continue;
        times[slow.types++] = *time;
        rank->slow_kernel_ms += time->ms - time->usual_ms;
        if (time->ms - time->usual_ms > slow.worst.ms - slow.worst.usual_ms)
            slow.worst = *time;
    }
    key_map_free(&types);
    slow.times = memory_resize(memory, times, slow.types, sizeof *times);
    return slow;
}

static void add_finding(struct diagnosis *diagnosis, const struct rank_means *rank, const struct slow_rank *slow)
{
    const struct type_time *worst = &slow->worst;
    struct finding_row finding = finding_of(diagnosis, FINDING_SLOW_KERNELS, rank->slow_kernel_ms, rank, rank);
    finding.evidence = EVIDENCE_KERNELS;
    finding.kernel = worst->type;
    finding.found_ms = worst->ms;
    finding.usual_ms = worst->usual_ms;
    finding.occurrences = worst->calls;
    finding.affected = (uint32_t)slow->types;
    row_id row = finding_add(diagnosis->findings, finding);
    for (const struct type_time *time = slow->times; time < slow->times + slow->types; time++)
        add_cause(diagnosis, row,
                  (struct change){KERNEL_WORK, time->type, .factor = time->usual_ms / time->ms, .rank = rank->member});
}

void find_slow_kernels(struct diagnosis *diagnosis)
{
    struct memory *memory = diagnosis->job->memory;
    struct rank_means *ranks = diagnosis->ranks;
    size_t count = diagnosis->rank_count, rows = 0;
    if (count < 2)
        return;
    for (size_t i = 0; i < count; i++)
        rows += ranks[i].profile->kernel_group->count;
    struct samples samples = samples_for(memory, rows);
    for (size_t i = 0; i < count; i++) {
        const struct kernel_group_table *groups = ranks[i].profile->kernel_group;
        double steps = ranks[i].profile->step_account->count;
        for (row_id row = 0; row < groups->count; row++) {
            /* Without shapes, only an equal number of calls under a comparable load suggests equal work. */
            uint32_t work = has_shapes(diagnosis, groups->shapes[row])
                                ? groups->shapes[row]
                                : ~(2 * (uint32_t)(16 * (double)groups->calls[row] / steps) + ranks[i].is_underloaded);
            add_sample(&samples, key_of_pair(groups->type[row], work),
                       groups->ms[row] * steps / (double)MAX(groups->calls[row], 1));
        }
    }
    find_usual_values(&samples, 0);
    struct slow_rank *slow = ALLOCATE(memory, struct slow_rank, count);
    struct sort_item *order = ALLOCATE(memory, struct sort_item, count);
    for (size_t i = 0, first = 0; i < count; first += ranks[i++].profile->kernel_group->count) {
        slow[i] = judge_kernels(memory, &ranks[i], samples.usual + first);
        order[i] = (struct sort_item){~real_key(ranks[i].slow_kernel_ms), (row_id)i};
    }
    sort_items(memory, order, count);
    for (size_t i = 0; i < MIN(count, MOST_CULPRITS) && slow[order[i].row].types; i++)
        add_finding(diagnosis, &ranks[order[i].row], &slow[order[i].row]);
    for (size_t i = 0; i < count; i++)
        memory_free(memory, slow[i].times);
    samples_free(&samples);
    memory_free(memory, slow);
    memory_free(memory, order);
}
