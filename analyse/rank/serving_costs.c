/*
 * An MoE dispatch or combine exchanges tokens from within a vector kernel, which spins until every rank has come. No
 * record shows that. But the fastest call of the same shapes shows how long the work takes, so a call of more than
 * twice that time waits for the rest: of calls of 40, 45 and 900 µs, the last waits 860.
 */
#include "analyse/rank/serving_costs.h"

#include "analyse/rank/stated_accounts.h"

#define WAIT_FACTOR 2

static bool exchanges_tokens(const char *name)
{
    return strstr(name, "MoeDistribute");
}

static int64_t duration_of(const struct task_table *tasks, row_id task)
{
    return tasks->end[task] - tasks->start[task];
}

static uint64_t key_of(const struct profile *profile, row_id task)
{
    row_id kernel = profile->task->kernel[task];
    return key_of_pair(profile->kernel->name[kernel], profile->kernel->tensors[kernel]);
}

static bool is_own_kernel(const struct profile *profile, row_id task)
{
    return task_computes(profile, task) && is_accounted_device(profile, profile->task->device[task]);
}

/* For each name and shapes of such a kernel, the task of its fastest call. */
static struct key_map fastest_calls(const struct profile *profile)
{
    struct key_map fastest = {.memory = profile->memory}, names = fastest;
    for (row_id task = 0; task < profile->task->count; task++) {
        if (!is_own_kernel(profile, task))
            continue;
        string_id name = profile->kernel->name[profile->task->kernel[task]];
        uint32_t *exchanges = key_map_at(&names, name);
        if (*exchanges == KEY_ABSENT)
            *exchanges = exchanges_tokens(text_of(profile, name));
        row_id *best = *exchanges ? key_map_at(&fastest, key_of(profile, task)) : NULL;
        if (best && (*best == NO_ROW || duration_of(profile->task, task) < duration_of(profile->task, *best)))
            *best = task;
    }
    key_map_free(&names);
    return fastest;
}

/* 0 for any other kernel. */
static int64_t wait_of(const struct profile *profile, const struct key_map *fastest, row_id task)
{
    row_id best = is_own_kernel(profile, task) ? key_map_get(fastest, key_of(profile, task)) : NO_ROW;
    int64_t own = duration_of(profile->task, task), least = best == NO_ROW ? own : duration_of(profile->task, best);
    return own / WAIT_FACTOR > least ? own - least : 0;
}

struct intervals waits_in_expert_kernels(const struct profile *profile)
{
    struct intervals waits = {.memory = profile->memory};
    struct key_map fastest = fastest_calls(profile);
    for (row_id task = 0; fastest.count && task < profile->task->count; task++) {
        int64_t wait = wait_of(profile, &fastest, task);
        if (wait)
            intervals_add(&waits, profile->task->start[task], profile->task->start[task] + wait);
    }
    key_map_free(&fastest);
    return waits;
}

static void add_fused_wait(struct profile *profile, double ms, string_id type, int64_t shortest, int64_t longest)
{
    string_id detail = strings_printf(profile->strings, "the fastest call of %s takes %.0f µs, and the slowest %.1f ms",
                                      text_of(profile, type), (double)shortest / 1e3, (double)longest / 1e6);
    slowdown_add(profile->slowdown, (struct slowdown_row){SLOWDOWN_FUSED_WAIT, ms, .detail = detail});
}

static void find_fused_waits(struct profile *profile)
{
    const struct task_table *tasks = profile->task;
    struct key_map fastest = fastest_calls(profile);
    if (!fastest.count)
        return;
    struct coverage waiting = coverage_of(profile, 1U << PART_PEER_WAIT);
    int64_t total = 0, longest = 0;
    row_id slowest = NO_ROW;
    for (row_id task = 0; task < tasks->count; task++) {
        int64_t wait = wait_of(profile, &fastest, task);
        wait = wait ? covered(&waiting, tasks->start[task], tasks->start[task] + wait) : 0;
        total = add_durations(total, wait);
        slowest = wait > longest ? task : slowest;
        longest = MAX(longest, wait);
    }
    if (total)
        add_fused_wait(profile, ms_per_step(profile, (double)total), type_or_name(profile, tasks->kernel[slowest]),
                       duration_of(tasks, key_map_get(&fastest, key_of(profile, slowest))),
                       duration_of(tasks, slowest));
    coverage_free(&waiting);
    key_map_free(&fastest);
}

/* Totals have no single calls, so there the mean call is judged. */
static void find_stated_waits(struct profile *profile)
{
    const struct stated_kernel_table *kernels = profile->stated_kernel;
    double total = 0, most = 0;
    row_id worst = NO_ROW;
    for (row_id row = 0; row < kernels->count; row++) {
        double work = (double)kernels->calls[row] * (double)kernels->shortest[row], all = (double)kernels->total[row];
        if (!is_accounted_device(profile, kernels->device[row]) || !(work > 0) || all <= WAIT_FACTOR * work ||
            !exchanges_tokens(text_of(profile, kernels->type[row])))
            continue;
        double wait = stated_time_a_step(profile, row) * (1 - work / all);
        total += wait;
        worst = wait > most ? row : worst;
        most = MAX(most, wait);
    }
    if (worst != NO_ROW)
        add_fused_wait(profile, total / 1e6, kernels->type[worst], kernels->shortest[worst], kernels->longest[worst]);
}

/* The layers are those of the busiest device, so this serves only a process with one. */
static void divide_idle_time_of_decodes(struct profile *profile)
{
    const struct step_layer_table *layers = profile->step_layer;
    if (profile->step_account->class[0] != CLASS_DECODE || !layers->count || profile->account->devices[0] > 1)
        return;
    struct coverage idle = coverage_of(profile, 1U << PART_IDLE);
    int64_t between = idle.before[idle.count], shift = profile->account->shift[0];
    for (row_id layer = 0; layer < layers->count; layer++)
        between -= covered(&idle, layers->start[layer] - shift, layers->end[layer] - shift);
    size_t eager = 0;
    for (row_id task = 0; task < profile->task->count; task++)
        eager += profile->task->model[task] == NO_ID && is_accounted_kernel(profile, task);
    string_id detail = strings_printf(profile->strings, "%zu kernels a step are launched one by one",
                                      eager / profile->step_account->count);
    slowdown_add(profile->slowdown, (struct slowdown_row){SLOWDOWN_BETWEEN_PASSES,
                                                          ms_per_step(profile, (double)between), .detail = detail});
    coverage_free(&idle);
}

void find_serving_costs(struct profile *profile)
{
    (profile->account->gaps[0] & GAP_TIMELINE ? find_stated_waits : find_fused_waits)(profile);
    divide_idle_time_of_decodes(profile);
}
