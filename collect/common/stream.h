/*
 * An append-only file of whole pieces: records, or rows of text.
 *
 * A failed write is taken back, warned of once and counted, and writing goes on when there is room again. The file is
 * opened for each write, because a job may close descriptors that it does not know and then reuse their numbers.
 */
#ifndef COLLECT_COMMON_STREAM_H
#define COLLECT_COMMON_STREAM_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "collect/common/message.h"

/* What became of a sampler's records. It may lie in memory that several processes share. */
struct stream_tally {
    _Atomic uint64_t stored;
    _Atomic bool has_reason;
    struct failure reason; /* of the first failure */
};

struct stream {
    char path[PATH_MAX];
    int64_t size;     /* bytes stored */
    uint64_t dropped; /* lost records that the file does not tell of yet; callers add their own */
    bool warned;
    struct stream_tally *tally; /* may be NULL */
};

struct counter {
    char name[64];
    uint64_t value;
};

void tally_failure(struct stream_tally *tally, const char *reason);

/* Touches no file. */
void stream_init(struct stream *stream, const char *folder, const char *name);

/* Stores all of the bytes or none, with no framing. */
bool stream_append_raw(struct stream *stream, const void *bytes, size_t size);

/* Stores `count` encoded records, after the stream's header and the count of dropped records where those are due. */
void stream_append(struct stream *stream, const uint8_t *records, size_t size, uint64_t count);

void stream_append_counters(struct stream *stream, int64_t time_ns, int device, const char *part,
                            const struct counter *counters, size_t count);
void stream_append_failure(struct stream *stream, const char *reason);

/* Marks the stream as complete. A stream that was never given a record leaves no file. */
void stream_finish(struct stream *stream);

#endif
