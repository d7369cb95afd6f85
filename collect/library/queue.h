/*
 * A bounded queue of encoded records between the job's threads and the library's own. A writer never waits for the
 * disk: when the queue is full the record is dropped and counted.
 */
#ifndef COLLECT_LIBRARY_QUEUE_H
#define COLLECT_LIBRARY_QUEUE_H

#include <pthread.h>

#include "collect/common/stream.h"

struct queue {
    pthread_mutex_t lock;
    uint8_t *filling;  /* the two buffers are allocated on first use, and kept */
    uint8_t *draining; /* the reader's */
    size_t capacity;
    size_t used;
    uint64_t records;
    uint64_t dropped;
} __attribute__((aligned(128)));

/* Also for a forked child, whose copy may be locked or half-written. */
void queue_init(struct queue *queue, size_t capacity);

/* Room for one record, to be filled before queue_commit(). NULL when it was dropped. */
uint8_t *queue_reserve(struct queue *queue, size_t size);

/* True when this record took the queue past a quarter full, so that the reader should be woken. */
bool queue_commit(struct queue *queue, size_t size);

void queue_count_dropped(struct queue *queue, uint64_t count);
bool queue_is_empty(struct queue *queue);

/* For the one reader. A NULL stream throws the records away. */
void queue_drain(struct queue *queue, struct stream *stream);

#endif
