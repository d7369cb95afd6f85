#include "collect/library/queue.h"

#include <stdlib.h>

#include "collect/library/last_signal.h"
#include "schemas/capture_format.h"

void queue_init(struct queue *queue, size_t capacity)
{
    /* A fork may have come in the middle of swapping the buffers. */
    *queue = (struct queue){.lock = PTHREAD_MUTEX_INITIALIZER,
                            .filling = queue->filling,
                            .draining = queue->draining == queue->filling ? NULL : queue->draining,
                            .capacity = capacity};
}

uint8_t *queue_reserve(struct queue *queue, size_t size)
{
    library_lock(&queue->lock);
    if (!queue->filling)
        queue->filling = malloc(queue->capacity);
    if (queue->filling && size <= CAPTURE_RECORD_MAX && size <= queue->capacity - queue->used)
        return queue->filling + queue->used;
    queue->dropped++;
    library_unlock(&queue->lock);
    return NULL;
}

bool queue_commit(struct queue *queue, size_t size)
{
    size_t mark = queue->capacity / 4;
    bool crossed = queue->used < mark && queue->used + size >= mark;
    queue->used += size;
    queue->records++;
    library_unlock(&queue->lock);
    return crossed;
}

void queue_count_dropped(struct queue *queue, uint64_t count)
{
    library_lock(&queue->lock);
    queue->dropped += count;
    library_unlock(&queue->lock);
}

bool queue_is_empty(struct queue *queue)
{
    library_lock(&queue->lock);
    bool empty = !queue->used && !queue->dropped;
    library_unlock(&queue->lock);
    return empty;
}

void queue_drain(struct queue *queue, struct stream *stream)
{
    library_lock(&queue->lock);
    uint8_t *bytes = queue->filling;
    size_t size = queue->used;
    uint64_t records = queue->records;
    uint64_t dropped = queue->dropped;
    if (size) {
        queue->filling = queue->draining;
        queue->draining = bytes;
    }
    queue->used = queue->records = queue->dropped = 0;
    library_unlock(&queue->lock);

    if (stream && (size || dropped)) {
        stream->dropped += dropped;
        stream_append(stream, bytes, size, records);
    }
}
