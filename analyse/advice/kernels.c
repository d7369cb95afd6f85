/* The checks on single kernels. Where kernels run side by side, the time is that of the one that began first. */
#include "analyse/advice/advisor.h"
#include "analyse/kernels/bounds.h"
#include "analyse/kernels/roofs.h"
#include "analyse/model/sort.h"
#include "analyse/rank/stated_accounts.h"

#include <ctype.h>

/* A shorter kernel takes about as long however it is tiled. In ns. */
#define LEAST_TUNABLE 20000
#define BUSY_PIPE 0.8
/* So many, evenly spread, are enough for a median. */
#define MOST_SAMPLES 255

static uint32_t type_index(struct advisor *advisor, struct key_map *indexes, size_t *capacity, string_id type)
{
    uint32_t index = key_map_number(indexes, type);
    if (index == advisor->type_count) {
        advisor->types = memory_grow(advisor->profile->memory, advisor->types, capacity, index + 1, sizeof type);
        advisor->types[advisor->type_count++] = type;
    }
    return index;
}

/*
 * CANN tiles its prebuilt kernels itself. They are dynamic, and named after their aclnn function or else in CamelCase.
 * A kernel with a collective inside waits for peers, however it is tiled.
 */
static bool is_tunable(const struct profile *profile, row_id kernel)
{
    const char *name = text_of(profile, profile->kernel->name[kernel]);
    bool is_prebuilt = !text_equal(text_of(profile, profile->kernel->state[kernel]), "static") &&
                       (starts_with(name, "aclnn") || (isupper((unsigned char)*name) && !strchr(name, '_')));
    return !is_prebuilt && !is_fused_with_collective(name);
}

static bool is_tunable_run(const struct advisor *advisor, size_t run)
{
    return duration_of(advisor, run) >= LEAST_TUNABLE &&
           is_tunable(advisor->profile, advisor->profile->task->kernel[advisor->runs[run].task]);
}

void list_runs(struct advisor *advisor)
{
    const struct profile *profile = advisor->profile;
    const struct task_table *tasks = profile->task;
    const struct kernel_table *kernels = profile->kernel;
    struct key_map indexes = {.memory = profile->memory}, by_name = indexes;
    string_id ai_cpu = intern(profile, "AI_CPU");
    size_t type_capacity = 0, capacity = 0;
    int64_t busy_until = INT64_MIN;
    for (row_id task = 0; !is_stated_account(profile) && task < tasks->count; task++) {
        row_id kernel = tasks->kernel[task];
        /* The AI CPU's kernels are a finding of their own. */
        if (kernel == NO_ROW || !is_accounted_kernel(profile, task) || tasks->kind[task] == TASK_AICPU ||
            kernels->core[kernel] == ai_cpu)
            continue;
        uint32_t *type = key_map_at(&by_name, key_of_pair(kernels->type[kernel], kernels->name[kernel]));
        if (*type == KEY_ABSENT)
            *type = type_index(advisor, &indexes, &type_capacity, type_or_name(profile, kernel));
        if (advisor->run_count == capacity)
            advisor->runs = memory_grow(profile->memory, advisor->runs, &capacity, capacity + 1, sizeof *advisor->runs);
        advisor->runs[advisor->run_count++] =
            (struct run){task, *type, .own_start = MAX(tasks->start[task], busy_until), .removed_by = RULE_COUNT};
        busy_until = MAX(busy_until, tasks->end[task]);
    }
    advisor->saved = ALLOCATE(profile->memory, double, advisor->type_count);
    advisor->converts = types_matching(advisor, ADVICE_RULES[RULE_conversions].pattern);
    key_map_free(&indexes);
    key_map_free(&by_name);
}

bool *types_matching(const struct advisor *advisor, const char *pattern)
{
    bool *is_named = ALLOCATE(advisor->profile->memory, bool, advisor->type_count);
    for (size_t type = 0; type < advisor->type_count; type++)
        is_named[type] = matches(pattern, text_of(advisor->profile, advisor->types[type]));
    return is_named;
}

bool has_runs(struct advisor *advisor)
{
    if (!advisor->run_count)
        give_up(advisor, OUTCOME_UNCHECKED, "This input does not list its kernels.");
    return advisor->run_count;
}

void stake_run(struct advisor *advisor, size_t run, double share, struct origin origin)
{
    int64_t end = advisor->profile->task->end[advisor->runs[run].task];
    int64_t start = MAX(end - llround(share * (double)duration_of(advisor, run)), advisor->runs[run].own_start);
    put_at_stake(advisor, EXPOSURE_COMPUTE, (struct interval){start, end}, origin);
    advisor->runs[run].removed_by = (uint8_t)(share >= 1 ? advisor->rule - ADVICE_RULES : RULE_COUNT);
    advisor->saved[advisor->runs[run].type] += share * (double)duration_of(advisor, run);
}

void stake_end_of_run(struct advisor *advisor, size_t run, double share)
{
    stake_run(advisor, run, share, (struct origin){ORIGIN_RUN, (row_id)run});
}

/* From the launch of the run before to its own; empty if either is unknown, or if they are not in that order. */
static struct interval since_last_launch(const struct advisor *advisor, size_t run)
{
    const struct profile *profile = advisor->profile;
    row_id call = profile->task->call[advisor->runs[run].task];
    row_id before = run ? profile->task->call[advisor->runs[run - 1].task] : NO_ROW;
    if (call == NO_ROW || before == NO_ROW || profile->call->end[call] < profile->call->end[before])
        return (struct interval){0, 0};
    return on_device(advisor, profile->call->end[before], profile->call->end[call]);
}

static int64_t usual_launch_interval(const struct advisor *advisor)
{
    double lengths[MOST_SAMPLES];
    size_t count = MIN(advisor->run_count, MOST_SAMPLES);
    for (size_t i = 0; i < count; i++) {
        struct interval time = since_last_launch(advisor, i * advisor->run_count / count);
        lengths[i] = (double)(time.end - time.start);
    }
    return (int64_t)lower_median(advisor->profile->memory, lengths, count);
}

/* A longer time than usual before a launch is other work, which stays. */
struct intervals launches_of_removed_runs(const struct advisor *advisor)
{
    struct intervals launches = {.memory = advisor->profile->memory};
    int64_t usual = -1, latest = INT64_MIN;
    for (size_t run = 0; run < advisor->run_count; run++) {
        if (advisor->runs[run].removed_by != advisor->rule - ADVICE_RULES)
            continue;
        usual = usual < 0 ? usual_launch_interval(advisor) : usual;
        struct interval time = since_last_launch(advisor, run);
        time.start = MAX(MAX(time.start, time.end - usual), latest);
        if (time.start >= time.end)
            continue;
        intervals_add(&launches, time.start, time.end);
        latest = time.end;
    }
    return launches;
}

/* Totals have no moments to stake, so they go into the rule's row as they are. */
static void sum_stated_conversions(struct advisor *advisor)
{
    const struct profile *profile = advisor->profile;
    const struct kernel_type_table *types = profile->kernel_type;
    for (row_id row = 0, places = 0; row < types->count; row++) {
        if (!matches(advisor->rule->pattern, text_of(profile, types->type[row])))
            continue;
        double total = types->ms[row] * 1e6 * profile->step_account->count;
        advisor->found.occurrences += types->calls[row];
        advisor->found.ms = advisor->found.compute_ms = advisor->found.own_ms += total;
        if (places++ < MOST_PLACES)
            advice_place_add(profile->advice_place,
                             (struct advice_place_row){RULE_conversions, types->type[row], .ms = types->ms[row]});
    }
}

void check_conversions(struct advisor *advisor)
{
    const struct profile *profile = advisor->profile;
    if (is_stated_account(profile) && profile->kernel_type->count && !(profile->account->gaps[0] & GAP_KERNELS)) {
        sum_stated_conversions(advisor);
        return;
    }
    for (size_t run = 0; has_runs(advisor) && run < advisor->run_count; run++) {
        if (!advisor->converts[advisor->runs[run].type])
            continue;
        count_occurrence(advisor, duration_of(advisor, run));
        stake_end_of_run(advisor, run, 1);
    }
}

void check_readbacks(struct advisor *advisor)
{
    const struct task_table *tasks = advisor->profile->task;
    if (!has_runs(advisor))
        return;
    bool *reads_back = types_matching(advisor, advisor->rule->pattern);
    for (size_t run = 0; run < advisor->run_count; run++) {
        if (!reads_back[advisor->runs[run].type])
            continue;
        count_occurrence(advisor, duration_of(advisor, run));
        if (run + 1 < advisor->run_count)
            put_at_stake(
                advisor, EXPOSURE_IDLE,
                (struct interval){tasks->end[advisor->runs[run].task], tasks->start[advisor->runs[run + 1].task]},
                (struct origin){ORIGIN_RUN, (row_id)run});
    }
    memory_free(advisor->profile->memory, reads_back);
}

void check_pipes(struct advisor *advisor)
{
    const struct profile *profile = advisor->profile;
    if (!has_runs(advisor))
        return;
    struct counter_columns columns = find_counter_columns(profile);
    struct roof_row roof = roof_of_device(profile, profile->account->device[0]);
    if (columns.pipes[SIDE_CUBE][PIPE_MTE2] == NO_ROW && columns.pipes[SIDE_VECTOR][PIPE_MTE2] == NO_ROW)
        give_up(advisor, OUTCOME_UNCHECKED, "The pipes were not measured; collect PipeUtilization.");
    for (size_t run = 0; advisor->found.outcome != OUTCOME_UNCHECKED && run < advisor->run_count; run++) {
        if (!is_tunable_run(advisor, run))
            continue;
        struct kernel_load load = load_of(profile, &columns, &roof, advisor->runs[run].task);
        enum pipe busiest = busiest_pipe(load.pipes);
        if (!busiest || load.bound != BOUND_LATENCY || load.pipes[busiest] >= BUSY_PIPE)
            continue;
        count_occurrence(advisor, duration_of(advisor, run));
        stake_end_of_run(advisor, run, 1 - load.pipes[busiest] / BUSY_PIPE);
    }
}

void check_blocks(struct advisor *advisor)
{
    const struct profile *profile = advisor->profile;
    const struct kernel_table *kernels = profile->kernel;
    uint32_t cubes = profile->roof->count ? profile->roof->cube_cores[0] : 0;
    uint32_t vectors = profile->roof->count ? profile->roof->vector_cores[0] : 0;
    string_id cube = intern(profile, "AI_CORE"), mix = intern(profile, "MIX_AIC");
    string_id vector = intern(profile, "AI_VECTOR_CORE"), mix_vector = intern(profile, "MIX_AIV");
    bool has_blocks = false;
    if (!has_runs(advisor))
        return;
    for (size_t run = 0; run < advisor->run_count; run++) {
        row_id kernel = profile->task->kernel[advisor->runs[run].task];
        string_id core = kernels->core[kernel];
        uint64_t blocks = kernels->blocks[kernel];
        uint64_t cores = core == cube || core == mix ? cubes : core == vector || core == mix_vector ? vectors : 0;
        if (!cores || !blocks || blocks >= UINT16_MAX)
            continue;
        has_blocks = true;
        if (blocks % cores == 0 || !is_tunable_run(advisor, run))
            continue;
        count_occurrence(advisor, duration_of(advisor, run));
        stake_end_of_run(advisor, run, 1 - (double)blocks / (double)(blocks + cores - blocks % cores));
    }
    if (!has_blocks)
        give_up(advisor, OUTCOME_UNCHECKED, "The kernels' blocks or the chip's cores are not known.");
}
