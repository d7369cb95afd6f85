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

/* The first item from this one on, or MOST_WORK_ITEMS. */
static inline size_t work_set_next(const struct work_set *set, size_t item)
{
    for (; item < MOST_WORK_ITEMS; item = (item | 63) + 1)
        if (set->words[item / 64] >> item % 64)
            return item + (size_t)__builtin_ctzll(set->words[item / 64] >> item % 64);
    return MOST_WORK_ITEMS;
}

struct work_graph {
    size_t count;
    const struct work_set *after; /* per item, the items that it waits for */
    bool (*run)(void *context, size_t item, struct worker *worker);
    void *context;
};

/* The caller is one of the threads. After an item has failed, no other is started, and the result is false. */
bool workers_run(struct memory *memory, unsigned threads, const struct work_graph *graph);

/* In CPU seconds. */
struct work_cost {
    double work;  /* on all threads */
    double chain; /* the part that no number of threads could shorten */
};

/* The cost is that of the worker's item, with its loops, since it was told to time it. Reading the clocks costs a
 * little. */
void worker_start_timing(struct worker *worker);
struct work_cost worker_cost(const struct worker *worker);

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

/* What a chunk needs its place for, but not its turn. `offset` counts the bytes of the chunks before it. */
typedef void chunk_sequel(void *context, const struct buffer *produced, uint64_t offset);
/* The same, with a sequel behind each `consume`, which runs for several chunks at once. */
bool workers_loop_with_sequel(struct worker *worker, struct memory *memory, const struct chunk_loop *loop,
                              chunk_sequel *sequel);

#endif
