/* Finds the task behind each record that a device writes about one: PMU counters, cache rates and AI CPU phases. */
#include "analyse/model/passes.h"
#include "analyse/model/sort.h"
#include "analyse/model/task_key.h"

/* Tasks by key, and within one key by start. */
struct task_index {
    const struct profile *profile;
    struct sort_item *items;
    size_t count;
    uint32_t *taken; /* at the first item of each key: how many have been handed out in order */
};

enum indexed { ALL_BY_CONTEXT, KERNELS_BY_TASK };

static struct task_index index_tasks(const struct profile *profile, enum indexed indexed)
{
    const struct task_table *tasks = profile->task;
    struct task_index index = {profile, ALLOCATE(profile->memory, struct sort_item, tasks->count), 0,
                               ALLOCATE(profile->memory, uint32_t, tasks->count)};
    for (row_id task = 0; task < tasks->count; task++) {
        bool is_work = tasks->launch[task] == NO_ROW || tasks->kernel[task] != NO_ROW;
        if (indexed == ALL_BY_CONTEXT ? !is_work && tasks->kind[task] > TASK_FFTS_PLUS : tasks->kernel[task] == NO_ROW)
            continue;
        int64_t key = task_key(profile->facts, tasks->device[task], tasks->stream[task], tasks->task[task],
                               indexed == ALL_BY_CONTEXT ? tasks->context[task] : NO_ID);
        index.items[index.count++] = (struct sort_item){(uint64_t)key, task};
    }
    sort_items(profile->memory, index.items, index.count);
    return index;
}

static void index_free(struct task_index *index)
{
    memory_free(index->profile->memory, index->items);
    memory_free(index->profile->memory, index->taken);
}

struct task_search {
    const struct sort_item *items;
    const int64_t *starts;
    uint64_t key;
    int64_t time;
};

static bool is_task_before(const void *context, size_t index)
{
    const struct task_search *search = context;
    struct sort_item item = search->items[index];
    return item.key < search->key || (item.key == search->key && search->starts[item.row] <= search->time);
}

/* The number of items with a lower key, or with this key and a start at or before the time. */
static size_t items_up_to(const struct task_index *index, int64_t key, int64_t time)
{
    return count_passing(index->count, is_task_before,
                         &(struct task_search){index->items, index->profile->task->start, (uint64_t)key, time});
}

static row_id task_around(const struct task_index *index, int64_t key, int64_t time)
{
    size_t passed = items_up_to(index, key, time);
    if (!passed || index->items[passed - 1].key != (uint64_t)key)
        return NO_ROW;
    row_id task = index->items[passed - 1].row;
    return time <= index->profile->task->end[task] ? task : NO_ROW;
}

/* For records without a time: the nth with a key belongs to the nth task with it. */
static row_id next_task(struct task_index *index, int64_t key)
{
    size_t first = items_up_to(index, key, INT64_MIN);
    if (first == index->count || index->items[first].key != (uint64_t)key)
        return NO_ROW;
    size_t next = first + index->taken[first]++;
    return next < index->count && index->items[next].key == (uint64_t)key ? index->items[next].row : NO_ROW;
}

void link_pmu(struct profile *profile)
{
    const struct pmu_record_table *records = profile->pmu_record;
    const struct task_table *tasks = profile->task;
    if (!records->count)
        return;
    struct task_index index = index_tasks(profile, ALL_BY_CONTEXT);
    table_resize(&profile->pmu_owner->any, records->count);
    row_id task = NO_ROW;
    for (row_id record = 0; record < records->count; record++) {
        int64_t key = records->key[record], time = records->time[record];
        if (time == NO_INTEGER || !profile->facts->chip->times_pmu_records)
            task = next_task(&index, key);
        else if (task == NO_ROW || key != records->key[record - 1] || time < tasks->start[task] ||
                 time > tasks->end[task])
            task = task_around(&index, key, time);
        profile->pmu_owner->task[record] = task;
    }
    index_free(&index);
}

void link_caches(struct profile *profile)
{
    const struct cache_record_table *records = profile->cache_record;
    for (uint8_t is_tlb = 0; records->count && is_tlb <= 1; is_tlb++) {
        struct task_index index = index_tasks(profile, KERNELS_BY_TASK);
        for (row_id row = 0; row < records->count; row++) {
            if (records->is_tlb[row] != is_tlb)
                continue;
            row_id task = next_task(&index, task_key(profile->facts, records->device[row], records->stream[row],
                                                     records->task[row], NO_ID));
            cache_rate_add(profile->cache_rate,
                           (struct cache_rate_row){
                               row, task == NO_ROW ? records->stream[row] : profile->task->stream[task], task});
        }
        index_free(&index);
    }
}

void link_aicpu(struct profile *profile)
{
    const struct aicpu_record_table *records = profile->aicpu_record;
    if (!records->count)
        return;
    struct task_index index = index_tasks(profile, KERNELS_BY_TASK);
    for (row_id row = 0; row < records->count; row++) {
        int64_t key = task_key(profile->facts, records->device[row], records->stream[row], records->task[row], NO_ID);
        row_id task = task_around(&index, key, records->start[row]);
        task = task == NO_ROW ? next_task(&index, key) : task;
        aicpu_phase_add(
            profile->aicpu_phase,
            (struct aicpu_phase_row){row, task == NO_ROW ? records->stream[row] : profile->task->stream[task], task});
    }
    index_free(&index);
}
