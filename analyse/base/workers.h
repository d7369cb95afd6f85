/*
 * Threads that run a graph of items. A thread takes the first item whose predecessors have finished; when there is
 * none, it helps a running item with the chunks of its loop.
 */
#ifndef BASE_WORKERS_H
#define BASE_WORKERS_H

#include "analyse/base/buffer.h"

#define MOST_WORK_ITEMS 512

/* One thread's handle, valid during the call that received it. */
struct worker;

struct work_set {
    uint64_t words[MOST_WORK_ITEMS / 64];
};

static inline void work_set_add(struct work_set *set, size_t item)
{
    set->words[item / 64] |= 1ULL << item % 64;
}

struct work_graph {
    size_t count;
    const struct work_set *after; /* per item, the earlier items that it waits for */
    bool (*run)(void *context, size_t item, struct worker *worker);
    void *context;
};

/* The caller is one of the threads. After an item has failed, no other is started, and the result is false. */
bool workers_run(struct memory *memory, unsigned threads, const struct work_graph *graph);

struct chunk_loop {
    size_t count;
    /* Runs for several chunks at once, each with an empty buffer. */
    void (*produce)(void *context, size_t chunk, struct buffer *out);
    /* Runs for one chunk at a time, in order; false ends the loop. May be NULL. */
    bool (*consume)(void *context, const struct buffer *produced);
    void *context;
};

/* Returns when every chunk is done. A NULL worker is allowed, and runs them all itself. Loops do not nest. */
bool workers_loop(struct worker *worker, struct memory *memory, const struct chunk_loop *loop);

#endif
