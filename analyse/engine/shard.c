#include "analyse/engine/shard.h"

#include "analyse/base/number.h"

#include <stdlib.h>

struct launcher {
    const char *index, *count, *on_host;
    bool must_succeed;
};

/* An MPI launcher inside a Slurm job also passes on Slurm's variables, which then describe its helpers. */
static const struct launcher LAUNCHERS[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE", true},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS", false},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", NULL, false},
    {"SLURM_PROCID", "SLURM_NTASKS", NULL, false},
};

static bool read_variable(const char *name, uint64_t *value)
{
    const char *text = name ? getenv(name) : NULL;
    return text && parse_unsigned(text, strlen(text), value) && *value <= UINT32_MAX;
}

/* The script of a batch job has the variables of a task too, but runs once however many tasks the job may start. */
static bool is_batch_script(void)
{
    return getenv("SLURM_JOB_ID") && getenv("SLURM_TASK_PID") && !getenv("SLURM_STEP_ID");
}

static bool find_launcher(struct shard *shard, struct error *error)
{
    for (const struct launcher *launcher = LAUNCHERS; launcher < LAUNCHERS + COUNT_OF(LAUNCHERS); launcher++) {
        uint64_t index, count, on_host;
        if (!read_variable(launcher->index, &index) || !read_variable(launcher->count, &count))
            continue;
        if (index >= count)
            return error_set(error, "--shard auto: %s is not below %s", launcher->index, launcher->count);
        if (starts_with(launcher->index, "SLURM") && is_batch_script())
            index = 0, count = 1;
        bool shares_host = read_variable(launcher->on_host, &on_host) && on_host;
        *shard = (struct shard){index, count, shares_host ? (unsigned)on_host : 1, launcher->must_succeed};
        break;
    }
    return true;
}

/* Each task of an array may start several processes, which then divide its share. */
static bool find_array(struct shard *shard, struct error *error)
{
    uint64_t task, first = 0, last, step = 1, count;
    if (!read_variable("SLURM_ARRAY_TASK_ID", &task))
        return true;
    if (!read_variable("SLURM_ARRAY_TASK_MIN", &first))
        first = 0;
    if (!read_variable("SLURM_ARRAY_TASK_STEP", &step) || !step)
        step = 1;
    bool has_last = read_variable("SLURM_ARRAY_TASK_MAX", &last);
    if (!read_variable("SLURM_ARRAY_TASK_COUNT", &count))
        count = has_last && last >= first ? (last - first) / step + 1 : 0;
    if (task < first || (task - first) / step >= count || (has_last && (last - first) / step + 1 != count))
        return error_set(error, "--shard auto needs a Slurm array of evenly spaced tasks, such as --array=0-7; "
                                "to repeat single tasks, use --shard i/N");
    size_t within = MAX(shard->count, 1);
    shard->index += (task - first) / step * within;
    shard->count = count * within;
    return true;
}

bool parse_shard(const char *text, struct shard *shard, struct error *error)
{
    *shard = (struct shard){.on_host = 1};
    if (text_equal(text, "auto"))
        return find_launcher(shard, error) && find_array(shard, error) &&
               (shard->count || error_set(error, "--shard auto found no variables of a Slurm array, srun, Open MPI or "
                                                 "MPICH; start it with one of those, or use --shard i/N"));
    const char *slash = strchr(text, '/');
    uint64_t index, count;
    if (!slash || !parse_unsigned(text, (size_t)(slash - text), &index) ||
        !parse_unsigned(slash + 1, strlen(slash + 1), &count) || index >= count || count > UINT32_MAX)
        return error_set(error, "--shard takes auto, or i/N with i from 0 to N-1, not \"%s\"", text);
    shard->index = index;
    shard->count = count;
    return true;
}
