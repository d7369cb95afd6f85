/*
 * Threads that run a graph of jobs. A thread takes the first job whose predecessors have finished; when there is
 * none, it helps a running job with the chunks of its loop.
 */
#ifndef BASE_WORKERS_H
#define BASE_WORKERS_H

#include "analyse/base/buffer.h"

#define MOST_JOBS 512

/* One thread's handle, valid during the call that received it. */
struct worker;

struct job_set {
    uint64_t words[MOST_JOBS / 64];
};

static inline void job_set_add(struct job_set *set, size_t job)
{
    set->words[job / 64] |= 1ULL << job % 64;
}

struct job_graph {
    size_t count;
    const struct job_set *after; /* per job, the earlier jobs that it waits for */
    bool (*run)(void *context, size_t job, struct worker *worker);
    void *context;
};

/* The caller is one of the threads. After a job has failed, no other is started, and the result is false. */
bool workers_run(struct memory *memory, unsigned threads, const struct job_graph *graph);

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
