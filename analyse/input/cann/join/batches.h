/* Task ids have 16 bits and wrap. A task's batch is the number of wraps and ends of its stream before it. */
#ifndef INPUT_CANN_JOIN_BATCHES_H
#define INPUT_CANN_JOIN_BATCHES_H

#include "analyse/model/profile.h"

/* Flips or tasks, in order of time. Either the three id columns are given, or `key`. */
struct stream_events {
    const int64_t *time;
    const uint32_t *device, *stream, *task;
    size_t count;
    const int64_t *key;
};

#define STREAM_EVENTS(table) \
    ((struct stream_events){(table)->time, (table)->device, (table)->stream, (table)->task, (table)->count, NULL})

enum flip_side { FLIPS_OF_HOST, FLIPS_OF_DEVICE };

/* One batch for each task, all 0 where the capture does not use them. The caller frees the array. */
uint32_t *assign_batches(const struct profile *profile, enum flip_side side, struct stream_events flips,
                         struct stream_events tasks);

/* Names one round of a task on its device, without the context. */
static inline uint64_t batch_key(uint64_t key_without_context, uint32_t batch)
{
    return key_without_context >> 16 << 36 | (uint64_t)(batch & 0xFFFFF) << 16 | (key_without_context & 0xFFFF);
}

#endif
