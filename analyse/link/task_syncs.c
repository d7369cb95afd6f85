/*
 * Finds the tasks that record or wait for an event or a notify. Each source spells them in its own way: the host says
 * NOTIFY_WAIT, the task log NOTIFY_WAIT_SQE or Notify Wait, and HCCL Notify_Wait. For a task that HCCL describes, its
 * word counts, since the others may only know the FFTS+ task around it.
 */
#include "analyse/model/passes.h"

static enum sync_kind kind_named(const char *name)
{
    bool waits = strcasestr(name, "wait");
    if (!waits && !strcasestr(name, "record"))
        return SYNC_NONE;
    if (strcasestr(name, "notify"))
        return waits ? SYNC_NOTIFY_WAIT : SYNC_NOTIFY_RECORD;
    if (strcasestr(name, "event"))
        return waits ? SYNC_EVENT_WAIT : SYNC_EVENT_RECORD;
    return SYNC_NONE;
}

static uint8_t kind_of(const struct profile *profile, struct key_map *known, string_id name)
{
    uint32_t *kind = key_map_at(known, name);
    if (*kind == KEY_ABSENT)
        *kind = kind_named(text_of(profile, name));
    return (uint8_t)*kind;
}

void link_task_syncs(struct profile *profile)
{
    const struct task_table *tasks = profile->task;
    const struct collective_task_table *parts = profile->collective_task;
    struct task_sync_table *syncs = profile->task_sync;
    struct key_map known = {.memory = profile->memory};
    table_resize(&syncs->any, tasks->count);
    for (row_id task = 0; task < tasks->count; task++)
        syncs->kind[task] = tasks->kernel[task] == NO_ROW ? kind_of(profile, &known, tasks->type[task]) : SYNC_NONE;
    for (row_id part = 0; part < parts->count; part++)
        if (parts->is_described[part])
            syncs->kind[parts->task[part]] = kind_of(profile, &known, parts->name[part]);
    key_map_free(&known);
}
