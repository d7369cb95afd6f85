/* One integer that names a task and its context on a device. It repeats when task ids wrap or a graph replays. */
#ifndef MODEL_TASK_KEY_H
#define MODEL_TASK_KEY_H

#include "analyse/model/facts.h"
#include "analyse/model/table.h"

#define KEY_CONTEXT_BITS 17
#define KEY_NO_CONTEXT ((1U << KEY_CONTEXT_BITS) - 1)

/* 32-bit task ids are unique without their stream. */
static inline int64_t task_key(const struct facts *facts, uint32_t device, uint32_t stream, uint32_t task,
                               uint32_t context)
{
    uint64_t id = has_wide_task_ids(facts) ? task : stream << 16 | (task & 0xFFFF);
    return (int64_t)(((uint64_t)(device & 0xFFF) << 32 | id) << KEY_CONTEXT_BITS | MIN(context, KEY_NO_CONTEXT));
}

/* The same for all contexts of a task. It has 44 bits. */
static inline uint64_t key_without_context(int64_t key)
{
    return (uint64_t)key >> KEY_CONTEXT_BITS;
}

static inline uint32_t key_device(int64_t key)
{
    return (uint32_t)(key_without_context(key) >> 32);
}

static inline uint32_t key_stream(const struct facts *facts, int64_t key)
{
    return has_wide_task_ids(facts) ? 0 : key_without_context(key) >> 16 & 0xFFFF;
}

static inline uint32_t key_task(const struct facts *facts, int64_t key)
{
    return (uint32_t)key_without_context(key) & (has_wide_task_ids(facts) ? UINT32_MAX : 0xFFFF);
}

static inline uint32_t key_context(int64_t key)
{
    uint32_t context = key & KEY_NO_CONTEXT;
    return context == KEY_NO_CONTEXT ? NO_ID : context;
}

#endif
