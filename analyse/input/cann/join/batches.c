/*
 * Walks the flips and the tasks of all streams together, in order of time, and counts each stream's flips. A flip names
 * the task id at which it happened, since it may be recorded a little late.
 *
 * A stream has the tasks 65534, 65535, 0 and 1, then a flip at id 2, then task 2. The walk gives the first four batch
 * 0. At the flip it goes back over the tasks whose ids are below 2, moves 1 and 0 into batch 1, and stops at 65535.
 * Each task moves at most once, so the time is linear.
 */
#include "analyse/input/cann/join/batches.h"

#include "analyse/model/task_key.h"

struct stream_state {
    uint32_t batch;
    row_id latest;
};

static uint64_t stream_of(const struct stream_events *events, size_t row)
{
    if (events->key)
        return key_without_context(events->key[row]) >> 16;
    return (uint64_t)events->device[row] << 16 | events->stream[row];
}

static uint32_t task_of(const struct stream_events *events, size_t row)
{
    return events->key ? key_without_context(events->key[row]) & 0xFFFF : events->task[row];
}

uint32_t *assign_batches(const struct profile *profile, enum flip_side side, struct stream_events flips,
                         struct stream_events tasks)
{
    struct memory *memory = profile->memory;
    uint32_t *batches = ALLOCATE(memory, uint32_t, tasks.count);
    if (!profile->facts->uses_batches || !flips.count)
        return batches;
    struct key_map numbers = {.memory = memory};
    struct stream_state *streams = ALLOCATE(memory, struct stream_state, flips.count);
    for (size_t flip = 0; flip < flips.count; flip++)
        streams[key_map_number(&numbers, stream_of(&flips, flip))].latest = NO_ROW;
    row_id *earlier = ALLOCATE(memory, row_id, tasks.count);

    for (size_t flip = 0, task = 0; flip <= flips.count; flip++) {
        for (; task < tasks.count && (flip == flips.count || tasks.time[task] <= flips.time[flip]); task++) {
            uint32_t number = key_map_get(&numbers, stream_of(&tasks, task));
            if (number == KEY_ABSENT)
                continue;
            batches[task] = streams[number].batch;
            earlier[task] = streams[number].latest;
            streams[number].latest = (row_id)task;
        }
        if (flip == flips.count)
            break;
        /* A flip may come just after the first tasks of the new round, which then move into it. */
        struct stream_state *stream = &streams[key_map_get(&numbers, stream_of(&flips, flip))];
        uint32_t id = flips.task[flip], below = id == NO_ID ? 0 : id + (id && side == FLIPS_OF_DEVICE);
        stream->batch++;
        for (row_id moved = stream->latest; moved != NO_ROW && task_of(&tasks, moved) < below; moved = earlier[moved])
            batches[moved] = stream->batch;
        stream->latest = NO_ROW;
    }
    key_map_free(&numbers);
    memory_free(memory, streams);
    memory_free(memory, earlier);
    return batches;
}
