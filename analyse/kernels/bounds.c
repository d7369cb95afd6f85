/*
 * A kernel is bound by compute if it reaches 80% of the compute roof, or its cube or vector unit is that busy. Failing
 * that, it is bound by memory if the same holds for the memory roof, or for a pipe that loads or stores. Otherwise it
 * is bound by latency: its pipes wait for each other, or for the scalar unit. Without counters only the roofs can tell,
 * so the nearer one counts from 50% on.
 */
#include "analyse/kernels/bounds.h"

#include "analyse/kernels/roofs.h"
#include "analyse/rank/accounting.h"

#define BOUNDING_SHARE 0.8
#define BOUNDING_SHARE_WITHOUT_COUNTERS 0.5
/* A kernel takes about this long to start and to end, whatever it does. */
#define OVERHEAD_NS 5000

static enum bound bound_of(const struct kernel_load *load, double memory)
{
    const double *pipes = load->pipes;
    double compute = load->ns_at_roof / load->ns;
    if (!busiest_pipe(pipes)) {
        if (fmax(compute, memory) >= BOUNDING_SHARE_WITHOUT_COUNTERS)
            return fmax(compute, memory) == compute ? BOUND_COMPUTE : BOUND_MEMORY;
        return !isnan(memory) && (!isnan(compute) || load->ns < OVERHEAD_NS) ? BOUND_LATENCY : BOUND_UNKNOWN;
    }
    if (compute >= BOUNDING_SHARE || pipes[PIPE_MAC] >= BOUNDING_SHARE)
        return BOUND_COMPUTE;
    double moving = fmax(fmax(memory, pipes[PIPE_MTE2]), fmax(pipes[PIPE_MTE3], pipes[PIPE_FIXPIPE]));
    if (pipes[PIPE_VEC] >= BOUNDING_SHARE && !(memory >= BOUNDING_SHARE))
        return BOUND_COMPUTE;
    return moving >= BOUNDING_SHARE ? BOUND_MEMORY : BOUND_LATENCY;
}

struct kernel_load load_of(const struct profile *profile, const struct counter_columns *columns,
                           const struct roof_row *roof, row_id task)
{
    const struct task_work_table *works = profile->task_work;
    struct kernel_load load = {(double)(profile->task->end[task] - profile->task->start[task]), .ns_at_roof = NO_REAL};
    if (works->source[task] != COUNT_NONE)
        load.ns_at_roof =
            works->flops[task] / (1e3 * roof->tflops * speed_of_precision(profile, roof, works->precision[task]));
    read_pipes(profile, columns, task, load.pipes);
    enum core_side side = side_of_kernel(profile, columns, task);
    if (side != SIDE_COUNT) {
        uint32_t blocks = profile->kernel->blocks[profile->task->kernel[task]];
        load.device_cores = side == SIDE_VECTOR ? roof->vector_cores : roof->cube_cores;
        /* More blocks than any chip has cores run in rounds, on a number that is then not known. */
        load.cores = load.device_cores ? MIN(blocks, load.device_cores) : blocks <= 20U << side ? blocks : 0;
    }
    load.bound = load.ns > 0 ? bound_of(&load, works->bytes[task] / load.ns / roof->gb_per_s) : BOUND_UNKNOWN;
    return load;
}

void kernels_task_bounds(struct profile *profile)
{
    struct counter_columns columns = find_counter_columns(profile);
    table_reserve(&profile->task_bound->any, profile->task->count);
    for (row_id task = 0; task < profile->task->count; task++) {
        struct task_bound_row row = {.pipe_ratio = NO_REAL};
        if (task_computes(profile, task)) {
            struct roof_row roof = roof_of_device(profile, profile->task->device[task]);
            struct kernel_load load = load_of(profile, &columns, &roof, task);
            enum pipe pipe = busiest_pipe(load.pipes);
            row = (struct task_bound_row){load.bound, pipe, load.pipes[pipe], load.cores};
        }
        task_bound_add(profile->task_bound, row);
    }
}
