/*
 * Where the AI CPU expands a collective, the host launches one kernel, and that issues the tasks. They have no launch,
 * so time and stream must tell whose they are: a kernel gets those that end on its group's streams while it runs. Task
 * ids repeat, so a record belongs to the next task with its id that ends after it.
 *
 * A kernel of a group with the streams 8 and 9 runs at 100-140. Tasks end at 110 on stream 8, at 120 on 9, at 125 on
 * another group's stream, and at 150 on 8. It gets the first two. If a record names the one at 150 as the last of its
 * main stream, the run lasts until then, and it gets that one too.
 */
#include "analyse/model/passes.h"

#include "analyse/model/sort.h"
#include "analyse/model/task_key.h"

/* How many calls, of all threads, may start between a collective's node and the launch of its kernel. */
#define MOST_CALLS_BETWEEN 1024

/* A task on one of the groups' streams. */
struct candidate {
    row_id task, info;
    bool opens, is_taken;
};

struct kernel_run {
    int64_t start, end; /* of its main stream's tasks where those are known, else its own */
    row_id op;
};

struct expander {
    struct profile *profile;
    struct key_map kernel_streams; /* to a row of group_stream */
    struct key_map task_streams, streams_of_groups;
    struct key_map launches;     /* rows of collective_launch, by call */
    struct key_map main_streams; /* by device and group */
    struct key_map planes, plane_counts;
    row_id *kernels;         /* tasks, by start */
    struct kernel_run *runs; /* in step with them */
    size_t kernel_count;
    struct candidate *candidates; /* by end */
    int64_t *candidate_ends;
    size_t candidate_count;
};

static uint64_t id_of(const struct profile *profile, uint32_t device, uint32_t stream, uint32_t task)
{
    return key_without_context(task_key(profile->facts, device, stream, task, NO_ID));
}

static uint64_t id_of_task(const struct profile *profile, row_id task)
{
    return id_of(profile, profile->task->device[task], profile->task->stream[task], profile->task->task[task]);
}

static void index_streams(struct expander *expander)
{
    const struct group_stream_table *streams = expander->profile->group_stream;
    for (row_id row = 0; row < streams->count; row++) {
        *key_map_at(streams->runs_kernels[row] ? &expander->kernel_streams : &expander->task_streams,
                    streams->stream[row]) = row;
        if (!streams->runs_kernels[row])
            *key_map_at(&expander->streams_of_groups, key_of_pair(streams->group_hash[row], streams->stream[row])) =
                row;
    }
    const struct collective_launch_table *launches = expander->profile->collective_launch;
    for (row_id row = 0; row < launches->count; row++)
        *key_map_at(&expander->launches, launches->call[row]) = row;
}

static void find_tasks(struct expander *expander)
{
    const struct profile *profile = expander->profile;
    const struct task_table *tasks = profile->task;
    string_id set_up = intern(profile, "hcomAicpuInit");
    row_id *issued = ALLOCATE(profile->memory, row_id, tasks->count);
    expander->kernels = ALLOCATE(profile->memory, row_id, tasks->count);
    for (row_id task = 0; task < tasks->count; task++) {
        row_id kernel = tasks->kernel[task];
        if (kernel != NO_ROW && !profile->kernel->is_stored[kernel] && profile->kernel->roles[kernel] & KERNEL_LISTED &&
            profile->kernel->name[kernel] != set_up)
            expander->kernels[expander->kernel_count++] = task;
        if (tasks->launch[task] == NO_ROW && key_map_get(&expander->task_streams, tasks->stream[task]) != KEY_ABSENT)
            issued[expander->candidate_count++] = task;
    }
    sort_rows_by_integer(profile->memory, issued, expander->candidate_count, tasks->end);
    expander->candidates = ALLOCATE(profile->memory, struct candidate, expander->candidate_count);
    expander->candidate_ends = ALLOCATE(profile->memory, int64_t, expander->candidate_count);
    for (size_t i = 0; i < expander->candidate_count; i++) {
        expander->candidates[i] = (struct candidate){.task = issued[i], .info = NO_ROW};
        expander->candidate_ends[i] = tasks->end[issued[i]];
    }
    memory_free(profile->memory, issued);
}

static void describe_candidates(struct expander *expander)
{
    const struct profile *profile = expander->profile;
    const struct issued_task_table *infos = profile->issued_task;
    struct key_map latest = {.memory = profile->memory};
    row_id info = 0;
    for (size_t i = 0; i < expander->candidate_count; i++) {
        for (; info < infos->count && infos->time[info] <= expander->candidate_ends[i]; info++)
            *key_map_at(&latest, id_of(profile, infos->device[info], infos->stream[info], infos->task[info])) = info;
        expander->candidates[i].info = key_map_get(&latest, id_of_task(profile, expander->candidates[i].task));
    }
    key_map_free(&latest);
}

/* Moves `next` past the kernels that have started by `time`. Returns the run of the kernel with that id, if it is
 * running then. */
static struct kernel_run *run_at(struct expander *expander, struct key_map *started, size_t *next, int64_t time,
                                 uint64_t id)
{
    const struct profile *profile = expander->profile;
    for (; *next < expander->kernel_count && profile->task->start[expander->kernels[*next]] <= time; ++*next)
        *key_map_at(started, id_of_task(profile, expander->kernels[*next])) = (uint32_t)*next;
    uint32_t run = key_map_get(started, id);
    return run != KEY_ABSENT && time <= profile->task->end[expander->kernels[run]] ? &expander->runs[run] : NULL;
}

static void describe_runs(struct expander *expander)
{
    const struct profile *profile = expander->profile;
    const struct issued_op_table *ops = profile->issued_op;
    expander->runs = ALLOCATE(profile->memory, struct kernel_run, expander->kernel_count);
    for (size_t i = 0; i < expander->kernel_count; i++)
        expander->runs[i] = (struct kernel_run){profile->task->start[expander->kernels[i]],
                                                profile->task->end[expander->kernels[i]], NO_ROW};
    struct key_map started = {.memory = profile->memory};
    size_t next = 0;
    for (row_id op = 0; op < ops->count; op++) {
        struct kernel_run *run = run_at(expander, &started, &next, ops->time[op],
                                        id_of(profile, ops->device[op], ops->stream[op], ops->task[op]));
        if (run && run->op == NO_ROW)
            run->op = op;
    }
    key_map_free(&started);
}

/* The main stream may go on after the kernel has returned, so its first and last task give the span. */
static void apply_bounds(struct expander *expander)
{
    const struct profile *profile = expander->profile;
    const struct main_stream_bound_table *bounds = profile->main_stream_bound;
    struct key_map started = {.memory = profile->memory}, waiting = {.memory = profile->memory};
    struct kernel_run **owners = ALLOCATE(profile->memory, struct kernel_run *, bounds->count);
    size_t next_kernel = 0;
    row_id next = 0;
    for (size_t i = 0; i < expander->candidate_count; i++) {
        for (; next < bounds->count && bounds->time[next] <= expander->candidate_ends[i]; next++) {
            uint32_t device = bounds->device[next];
            owners[next] = run_at(expander, &started, &next_kernel, bounds->time[next],
                                  id_of(profile, device, bounds->kernel_stream[next], bounds->kernel_task[next]));
            *key_map_at(&waiting, id_of(profile, device, bounds->stream[next], bounds->task[next])) = next;
        }
        struct candidate *candidate = &expander->candidates[i];
        uint64_t id = id_of_task(profile, candidate->task);
        row_id bound = key_map_get(&waiting, id);
        if (bound == NO_ROW)
            continue;
        *key_map_at(&waiting, id) = NO_ROW;
        candidate->opens = !bounds->is_last[bound];
        if (owners[bound] && candidate->opens)
            owners[bound]->start = profile->task->start[candidate->task];
        else if (owners[bound])
            owners[bound]->end = expander->candidate_ends[i];
    }
    memory_free(profile->memory, owners);
    key_map_free(&started);
    key_map_free(&waiting);
}

static row_id launch_around(const struct expander *expander, row_id inner)
{
    const struct call_table *calls = expander->profile->call;
    for (row_id call = inner; inner != NO_ROW && call-- && inner - call <= MOST_CALLS_BETWEEN;) {
        row_id launch = key_map_get(&expander->launches, call);
        if (launch != NO_ROW && calls->thread[call] == calls->thread[inner])
            return calls->end[call] >= calls->end[inner] ? launch : NO_ROW;
    }
    return NO_ROW;
}

/*
 * The main stream is the one that waits for the start signal. It is plane 0 and the others follow in order of use,
 * all one higher under a host collective, whose own tasks hold plane 0. There the opening wait is not a master task.
 */
static struct expanded_task_row assign_plane(struct expander *expander, const struct expansion_row *expansion,
                                             const struct candidate *candidate, string_id start_signal)
{
    const struct task_table *tasks = expander->profile->task;
    uint32_t stream = tasks->stream[candidate->task];
    bool is_hosted = expansion->launch != NO_ROW,
         opens = candidate->opens || tasks->type[candidate->task] == start_signal;
    uint64_t group = key_of_pair(tasks->device[candidate->task], expansion->group_hash);
    uint32_t *main_stream = key_map_at(&expander->main_streams, group);
    *main_stream = opens ? stream : *main_stream;
    struct expanded_task_row row = {.task = candidate->task,
                                    .info = candidate->info,
                                    .plane = is_hosted,
                                    .is_master = *main_stream == stream && !(opens && is_hosted)};
    if (*main_stream != stream) {
        uint32_t *plane = key_map_at(&expander->planes, hash_mix(group, stream));
        if (*plane == KEY_ABSENT) {
            uint32_t *count = key_map_at(&expander->plane_counts, group);
            *plane = *count = *count == KEY_ABSENT ? 1 : *count + 1;
        }
        row.plane += *plane;
    }
    return row;
}

/*
 * A row of group_stream, or NO_ROW. In a replayed graph the kernel runs on a stream of the graph's, which belongs to no
 * group; but the start signal that it gives is awaited on one of the group's own.
 */
static row_id stream_of_group(const struct expander *expander, row_id kernel, string_id start_signal)
{
    const struct task_table *tasks = expander->profile->task;
    row_id stream = key_map_get(&expander->kernel_streams, tasks->stream[kernel]);
    for (size_t i = count_at_most(expander->candidate_ends, expander->candidate_count, tasks->start[kernel] - 1);
         stream == NO_ROW && i < expander->candidate_count && expander->candidate_ends[i] <= tasks->end[kernel]; i++) {
        row_id task = expander->candidates[i].task;
        if (!expander->candidates[i].is_taken && tasks->type[task] == start_signal &&
            tasks->device[task] == tasks->device[kernel])
            stream = key_map_get(&expander->task_streams, tasks->stream[task]);
    }
    return stream;
}

static void expand(struct expander *expander, row_id kernel, const struct kernel_run *run, string_id start_signal)
{
    struct profile *profile = expander->profile;
    const struct task_table *tasks = profile->task;
    row_id stream = run->op == NO_ROW ? stream_of_group(expander, kernel, start_signal) : NO_ROW;
    struct expansion_row row = {.kernel = kernel, .launch = NO_ROW, .info = run->op};
    if (run->op != NO_ROW) {
        row.launch = launch_around(expander, tasks->call[kernel]);
        row.group_hash = profile->issued_op->group_hash[run->op];
        row.group = profile->issued_op->group[run->op];
    } else if (stream != NO_ROW) {
        row.group_hash = profile->group_stream->group_hash[stream];
        row.group = profile->group_stream->group[stream];
    } else {
        return;
    }
    row_id expansion = expansion_add(profile->expansion, row);
    size_t end = count_at_most(expander->candidate_ends, expander->candidate_count, run->end);
    for (size_t i = count_at_most(expander->candidate_ends, expander->candidate_count, run->start - 1); i < end; i++) {
        struct candidate *candidate = &expander->candidates[i];
        uint64_t membership = key_of_pair(row.group_hash, tasks->stream[candidate->task]);
        if (candidate->is_taken || tasks->device[candidate->task] != tasks->device[kernel] ||
            key_map_get(&expander->streams_of_groups, membership) == KEY_ABSENT)
            continue;
        candidate->is_taken = true;
        struct expanded_task_row task = assign_plane(expander, &row, candidate, start_signal);
        task.expansion = expansion;
        expanded_task_add(profile->expanded_task, task);
    }
}

/* Where task ids have 32 bits, only the kernel's launch knows the stream. */
static void add_turns(struct profile *profile)
{
    const struct turn_phase_table *phases = profile->turn_phase;
    struct key_map streams = {.memory = profile->memory};
    for (row_id task = 0; phases->count && has_wide_task_ids(profile->facts) && task < profile->task->count; task++)
        if (profile->task->kind[task] == TASK_AICPU)
            *key_map_at(&streams, id_of_task(profile, task)) = profile->task->stream[task];
    for (row_id phase = 0; phase < phases->count; phase++) {
        uint32_t stream =
            key_map_get(&streams, id_of(profile, phases->device[phase], phases->stream[phase], phases->task[phase]));
        turn_add(profile->turn, (struct turn_row){phase, phases->device[phase],
                                                  stream == KEY_ABSENT ? phases->stream[phase] : stream});
    }
    key_map_free(&streams);
}

void link_expansions(struct profile *profile)
{
    add_turns(profile);
    if (!profile->group_stream->count)
        return;
    const struct key_map empty = {.memory = profile->memory};
    struct expander expander = {profile, empty, empty, empty, empty, empty, empty, .plane_counts = empty};
    index_streams(&expander);
    find_tasks(&expander);
    describe_candidates(&expander);
    describe_runs(&expander);
    apply_bounds(&expander);
    string_id start_signal = intern(profile, "C_CORE_SQE");
    for (size_t i = 0; i < expander.kernel_count; i++)
        expand(&expander, expander.kernels[i], &expander.runs[i], start_signal);

    struct key_map *maps[] = {&expander.kernel_streams, &expander.task_streams, &expander.streams_of_groups,
                              &expander.launches,       &expander.main_streams, &expander.planes,
                              &expander.plane_counts};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        key_map_free(maps[i]);
    memory_free(profile->memory, expander.kernels);
    memory_free(profile->memory, expander.runs);
    memory_free(profile->memory, expander.candidates);
    memory_free(profile->memory, expander.candidate_ends);
}
