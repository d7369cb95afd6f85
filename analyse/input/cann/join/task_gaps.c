/*
 * Finds where the task log lacks tasks: around its damaged records, and wherever the host launched what never ran.
 *
 * A stream runs its tasks in order. If launches 7 to 9 have no task, they ran between the end of task 6 and the start
 * of task 10, or at any later time if there is no task 10.
 */
#include "analyse/model/passes.h"

/* Without known damage, launches that lack a task are a loss from this share of all launches on. */
#define SIGNIFICANT_SHARE 0.01

void link_log_losses(struct profile *profile)
{
    const struct task_event_table *events = profile->task_event;
    for (row_id gap = 0; gap < profile->log_gap->count; gap++) {
        row_id next = profile->log_gap->event[gap];
        if (next && next < events->count)
            log_loss_add(profile->log_loss, (struct log_loss_row){MIN(events->time[next - 1], events->time[next]),
                                                                  MAX(events->time[next - 1], events->time[next]) + 1});
    }
}

/* What is captured into a graph need never run. */
static bool must_run(const struct profile *profile, row_id launch)
{
    const struct launch_table *launches = profile->launch;
    return launches->kernel[launch] != NO_ROW && launches->model[launch] == NO_ID && launches->call[launch] != NO_ROW &&
           profile->call->in_session[launches->call[launch]];
}

struct stream_state {
    int64_t reached;
    row_id open; /* the gap that the stream's next task ends, or NO_ROW */
};

static void add_launches_without_task(struct profile *profile)
{
    const struct task_table *tasks = profile->task;
    const struct task_issue_table *issues = profile->task_issue;
    row_id *task_of = no_rows(profile->memory, profile->launch->count);
    struct key_map streams = {.memory = profile->memory}, devices = streams;
    for (row_id task = tasks->count; task--;) {
        if (tasks->launch[task] != NO_ROW)
            task_of[tasks->launch[task]] = task;
        if (task + 1 == tasks->count || tasks->device[task] != tasks->device[task + 1])
            *key_map_at(&devices, tasks->device[task]) = true;
    }
    size_t expected = 0, lacking = 0, capacity = 0;
    for (row_id launch = 0; launch < profile->launch->count; launch++) {
        expected += must_run(profile, launch);
        lacking += must_run(profile, launch) && task_of[launch] == NO_ROW;
    }
    bool needs_damage = (double)lacking < SIGNIFICANT_SHARE * (double)expected;
    struct stream_state *states = NULL;
    for (row_id launch = 0; lacking && launch < profile->launch->count; launch++) {
        row_id issue = profile->launch->issue[launch], task = task_of[launch];
        if (key_map_get(&devices, issues->device[issue]) == KEY_ABSENT)
            continue;
        size_t known = streams.count;
        size_t stream = key_map_number(&streams, key_of_pair(issues->device[issue], issues->stream[issue]));
        states = memory_grow(profile->memory, states, &capacity, stream + 1, sizeof *states);
        struct stream_state *state = &states[stream];
        if (stream == known)
            *state = (struct stream_state){0, NO_ROW};
        if (task != NO_ROW) {
            if (state->open != NO_ROW)
                profile->task_gap->end[state->open] =
                    MAX(tasks->start[task], profile->task_gap->start[state->open] + 1);
            *state = (struct stream_state){tasks->end[task], NO_ROW};
        } else if (state->open == NO_ROW && must_run(profile, launch)) {
            state->open =
                task_gap_add(profile->task_gap,
                             (struct task_gap_row){MAX(state->reached, issues->time[issue]), INT64_MAX, needs_damage});
        }
    }
    memory_free(profile->memory, states);
    memory_free(profile->memory, task_of);
    key_map_free(&streams);
    key_map_free(&devices);
}

void link_task_gaps(struct profile *profile)
{
    const struct log_loss_table *losses = profile->log_loss;
    add_launches_without_task(profile);
    for (row_id row = 0; row < losses->count; row++)
        task_gap_add(profile->task_gap, (struct task_gap_row){losses->start[row], losses->end[row], true});
}
