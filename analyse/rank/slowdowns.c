/* What slows a rank from within: the AI CPU, its clock, its network, host memory. */
#include "analyse/rank/accounting.h"
#include "analyse/rank/serving_costs.h"

/* A sample of the host's memory traffic is busy from this share of the peak on. */
#define BUSY_TRAFFIC 0.8
/* Busy samples must carry this many times the traffic of the others to be compared with them. */
#define TRAFFIC_CONTRAST 1.5
#define FEWEST_SAMPLES 2

static void add_slowdown(struct profile *profile, enum slowdown_kind kind, double total, string_id detail)
{
    slowdown_add(profile->slowdown, (struct slowdown_row){kind, ms_per_step(profile, total), .detail = detail});
}

static bool is_on_ai_cpu(const struct profile *profile, row_id task, string_id core)
{
    return profile->task->kind[task] == TASK_AICPU || profile->kernel->core[profile->task->kernel[task]] == core;
}

/* Counts the time in which no AI Core works beside it. */
static void find_ai_cpu_time(struct profile *profile)
{
    const struct task_table *tasks = profile->task;
    struct intervals on_cpu = {.memory = profile->memory}, on_cores = on_cpu;
    string_id core = intern(profile, "AI_CPU");
    row_id longest = NO_ROW;
    size_t calls = 0;
    for (row_id task = 0; task < tasks->count; task++) {
        if (!is_accounted_kernel(profile, task))
            continue;
        bool is_cpu = is_on_ai_cpu(profile, task, core);
        intervals_add(is_cpu ? &on_cpu : &on_cores, tasks->start[task], tasks->end[task]);
        calls += is_cpu;
        if (is_cpu &&
            (longest == NO_ROW || tasks->end[task] - tasks->start[task] > tasks->end[longest] - tasks->start[longest]))
            longest = task;
    }
    struct intervals alone = intervals_without(&on_cpu, &on_cores);
    if (alone.count)
        add_slowdown(profile, SLOWDOWN_AI_CPU, (double)intervals_length(&alone),
                     strings_printf(profile->strings, "%zu call%s in all; the longest is %s", calls,
                                    calls == 1 ? "" : "s",
                                    text_of(profile, type_or_name(profile, tasks->kernel[longest]))));
    intervals_free(&alone);
    intervals_free(&on_cpu);
    intervals_free(&on_cores);
}

/* An idle chip lowers its clock by design, so only the time under kernels counts. */
static void find_frequency_drops(struct profile *profile)
{
    const struct frequency_point_table *points = profile->frequency_point;
    int64_t highest = 0, lowest = INT64_MAX, until = profile->step_account->end[profile->step_account->count - 1];
    for (row_id row = 0; row < points->count; row++)
        if (is_accounted_device(profile, points->device[row]))
            highest = MAX(highest, points->mhz[row]);
    if (!highest)
        return;
    struct coverage computing = coverage_of(profile, 1 << PART_COMPUTE);
    double lost = 0;
    for (row_id row = points->count; row--;) {
        if (!is_accounted_device(profile, points->device[row]))
            continue;
        int64_t mhz = points->mhz[row], slowed = mhz > 0 ? covered(&computing, points->time[row], until) : 0;
        lost += (double)slowed * (1 - (double)mhz / (double)highest);
        lowest = slowed ? MIN(lowest, mhz) : lowest;
        until = points->time[row];
    }
    if (lost > 0)
        add_slowdown(profile, SLOWDOWN_FREQUENCY, lost,
                     strings_printf(profile->strings, "from %lld MHz to as low as %lld MHz", (long long)highest,
                                    (long long)lowest));
    coverage_free(&computing);
}

static void find_congestion(struct profile *profile)
{
    const struct network_rate_table *rates = profile->network_rate;
    const struct step_account_table *steps = profile->step_account;
    struct coverage communicating = coverage_of(profile, 1 << PART_COMMUNICATION);
    int64_t affected = 0, counted_until = steps->start[0];
    double worst = -1;
    for (row_id row = 0; row < rates->count; row++) {
        if (!rates->is_congested[row] || !is_accounted_device(profile, rates->device[row]) ||
            rates->end[row] <= counted_until || rates->start[row] >= steps->end[steps->count - 1])
            continue;
        affected += covered(&communicating, MAX(rates->start[row], counted_until), rates->end[row]);
        counted_until = rates->end[row];
        worst = fmax(worst, rates->congestion[row]);
    }
    if (affected)
        add_slowdown(profile, SLOWDOWN_NETWORK, (double)affected,
                     strings_printf(profile->strings, "up to %.3g pause frames for each packet sent", worst));
    coverage_free(&communicating);
}

struct traffic {
    double time, idle, megabytes;
    size_t samples;
};

/* The controllers' ceiling is unknown, so this asks whether the device idles more while they are busiest. */
static void find_memory_pressure(struct profile *profile)
{
    const struct memory_bandwidth_table *samples = profile->memory_bandwidth;
    struct coverage idle = coverage_of(profile, 1 << PART_IDLE), all = coverage_of(profile, ~0U);
    struct traffic calm = {0}, busy = {0};
    double peak = 0;
    for (row_id row = 0; row < samples->count; row++)
        if (covered(&all, samples->start[row], samples->end[row]))
            peak = fmax(peak, samples->total_mb[row]);
    for (row_id row = 0; row < samples->count; row++) {
        double time = (double)covered(&all, samples->start[row], samples->end[row]);
        if (time <= 0 || !isfinite(samples->total_mb[row]))
            continue;
        struct traffic *sum = samples->total_mb[row] >= BUSY_TRAFFIC * peak ? &busy : &calm;
        sum->time += time;
        sum->idle += (double)covered(&idle, samples->start[row], samples->end[row]);
        sum->megabytes += time * samples->total_mb[row];
        sum->samples++;
    }
    if (MIN(busy.samples, calm.samples) >= FEWEST_SAMPLES && busy.idle / busy.time > calm.idle / calm.time &&
        busy.megabytes / busy.time >= TRAFFIC_CONTRAST * calm.megabytes / calm.time)
        add_slowdown(profile, SLOWDOWN_MEMORY, busy.idle - busy.time * calm.idle / calm.time,
                     strings_printf(profile->strings, "idle %.0f%% of the time at %.1f GB/s, and %.0f%% at %.1f GB/s",
                                    100 * busy.idle / busy.time, busy.megabytes / busy.time / 1e3,
                                    100 * calm.idle / calm.time, calm.megabytes / calm.time / 1e3));
    coverage_free(&idle);
    coverage_free(&all);
}

static void find_slowdowns(struct profile *profile)
{
    if (!profile->step_account->count || profile->account->device[0] == NO_ID)
        return;
    find_ai_cpu_time(profile);
    find_serving_costs(profile);
    if (!(profile->account->losses[0] & LOSS_FREQUENCY))
        find_frequency_drops(profile);
    if (profile->network_rate->count)
        find_congestion(profile);
    if (profile->memory_bandwidth->count)
        find_memory_pressure(profile);
}

void rank_slowdowns(struct profile *profile)
{
    for_each_account(profile, find_slowdowns, "slowdown");
}
