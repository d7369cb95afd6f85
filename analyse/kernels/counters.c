#include "analyse/kernels/counters.h"

#include "analyse/base/text_span.h"

/* Such as mte2_ratio; other groups of counters call it mte2_exe_ratio or mte2_ratio_extra. */
static enum pipe pipe_of(const char *name)
{
    for (const struct enumerator *pipe = PIPES + 1; pipe->name; pipe++) {
        const char *rest = starts_with(name, pipe->name) ? name + strlen(pipe->name) : "";
        if (text_equal(rest, "_ratio") || text_equal(rest, "_exe_ratio") || text_equal(rest, "_ratio_extra"))
            return pipe->value;
    }
    return PIPE_NONE;
}

struct counter_columns find_counter_columns(const struct profile *profile)
{
    const struct metric_table *metrics = profile->metric;
    struct counter_columns columns = {.time = {NO_ROW, NO_ROW},
                                      .cycles = {NO_ROW, NO_ROW},
                                      .cube_occupancy = NO_ROW,
                                      .vector_cores = {intern(profile, "AI_VECTOR_CORE"), intern(profile, "AIV")},
                                      .mixed_cores = {intern(profile, "MIX_AIC"), intern(profile, "MIX_AIV")},
                                      .cube_core = intern(profile, "AI_CORE")};
    for (size_t side = 0; side < SIDE_COUNT; side++)
        fill_with_no_row(columns.pipes[side], PIPE_COUNT);
    for (row_id column = 0; column < metrics->count; column++) {
        const char *name = text_of(profile, metrics->heading[column]);
        enum core_side side = starts_with(name, "aiv_") ? SIDE_VECTOR : SIDE_CUBE;
        columns.has_two_sides |= side == SIDE_VECTOR;
        if (starts_with(name, "aicore_time") || starts_with(name, "aiv_time"))
            columns.time[side] = column;
        if (starts_with(name, "cube_utilization"))
            columns.cube_occupancy = column;
        name += side == SIDE_VECTOR || starts_with(name, "aic_") ? strlen("aic_") : 0;
        if (text_equal(name, "total_cycles"))
            columns.cycles[side] = column;
        if (pipe_of(name) && !metrics->is_blank[column])
            columns.pipes[side][pipe_of(name)] = column;
    }
    return columns;
}

void read_pipes(const struct profile *profile, const struct counter_columns *columns, row_id task,
                double pipes[PIPE_COUNT])
{
    for (enum pipe pipe = PIPE_NONE; pipe < PIPE_COUNT; pipe++) {
        double cube = counter_of(profile, task, columns->pipes[SIDE_CUBE][pipe]);
        double vector = counter_of(profile, task, columns->pipes[SIDE_VECTOR][pipe]);
        pipes[pipe] = vector > cube || isnan(cube) ? vector : cube;
    }
}

enum pipe busiest_pipe(const double pipes[PIPE_COUNT])
{
    enum pipe busiest = PIPE_NONE;
    for (enum pipe pipe = PIPE_MAC; pipe < PIPE_COUNT; pipe++)
        busiest = pipes[pipe] > (busiest ? pipes[busiest] : 0) ? pipe : busiest;
    return busiest;
}

/* Early releases call every core AI_CORE, and only the cycles tell. */
enum core_side side_of_kernel(const struct profile *profile, const struct counter_columns *columns, row_id task)
{
    row_id kernel = profile->task->kernel[task];
    string_id core = kernel == NO_ROW ? NO_STRING : profile->kernel->core[kernel];
    if (core == columns->vector_cores[0] || core == columns->vector_cores[1] || core == columns->mixed_cores[1])
        return SIDE_VECTOR;
    if (core != columns->cube_core && core != columns->mixed_cores[0])
        return SIDE_COUNT;
    return counter_of(profile, task, columns->cycles[SIDE_CUBE]) == 0 &&
                   counter_of(profile, task, columns->cycles[SIDE_VECTOR]) > 0
               ? SIDE_VECTOR
               : SIDE_CUBE;
}
