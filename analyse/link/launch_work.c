/* The arrows from CANN calls to the device work that they launched. */
#include "analyse/model/passes.h"
#include "analyse/model/sort.h"

/* Kernels hang on their node; copies and events on any call. */
static bool is_launched_work(const struct profile *profile, row_id task)
{
    const struct task_table *tasks = profile->task;
    row_id call = tasks->call[task];
    if (call == NO_ROW || !profile->call->in_session[call] || !tasks->in_trace[task])
        return false;
    row_id api = profile->call->api[call];
    return tasks->kind[task] == TASK_COPY || profile->api->roles[api] & API_EVENT ||
           (tasks->kernel[task] != NO_ROW && profile->api->level[api] == LEVEL_NODE);
}

void link_launch_work(struct profile *profile)
{
    const struct task_table *tasks = profile->task;
    const struct collective_table *collectives = profile->collective;
    struct sort_item *items = ALLOCATE(profile->memory, struct sort_item, (size_t)tasks->count + collectives->count);
    size_t count = 0;
    /* The key's lowest bits put a collective before the tasks of its call, and an MC2 one behind its kernel. */
    for (row_id row = 0; row < collectives->count; row++)
        if (collectives->call[row] != NO_ROW && profile->call->in_session[collectives->call[row]])
            items[count++] =
                (struct sort_item){(uint64_t)collectives->call[row] << 2 | (collectives->is_fused[row] ? 2 : 0), row};
    for (row_id row = 0; row < tasks->count; row++)
        if (is_launched_work(profile, row))
            items[count++] = (struct sort_item){(uint64_t)tasks->call[row] << 2 | 1, row};
    sort_items(profile->memory, items, count);

    table_reserve(&profile->launch_work->any, count);
    for (size_t i = 0; i < count; i++) {
        row_id call = (row_id)(items[i].key >> 2), row = items[i].row;
        bool is_task = items[i].key & 1;
        launch_work_add(profile->launch_work,
                        (struct launch_work_row){
                            .call = call,
                            .id = (int64_t)key_of_pair(profile->call->connection[call], 0),
                            .is_first = !i || items[i - 1].key >> 2 != call,
                            .start = is_task ? tasks->start[row] : collectives->start[row],
                            .end = is_task ? tasks->end[row] : collectives->end[row],
                            .pid = is_task ? layer_pid(profile->facts, LAYER_HARDWARE, tasks->device[row])
                                           : layer_pid(profile->facts, LAYER_COMMUNICATION, collectives->device[row]),
                            .tid = is_task ? tasks->lane[row] : collectives->lane[row],
                            .task = is_task ? row : NO_ROW,
                            .collective = is_task ? NO_ROW : row});
    }
    memory_free(profile->memory, items);
}
