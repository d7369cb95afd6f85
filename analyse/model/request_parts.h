/* Where the time of a server's requests went. serving/explain.h makes it. */
#ifndef MODEL_REQUEST_PARTS_H
#define MODEL_REQUEST_PARTS_H

#include "analyse/model/profile.h"

enum request_part {
    REQUEST_QUEUE,
    REQUEST_OWN_PREFILL,
    REQUEST_OTHER_PREFILL,
    REQUEST_DECODE,
    REQUEST_HOST, /* the rest */
    REQUEST_PART_COUNT
};

/* The members in JSON that hold them. */
#define REQUEST_PART_KEYS \
    ((const char *const[]){"queue_ms", "own_prefill_ms", "other_prefill_ms", "decode_ms", "host_ms"})

/* In ns. They sum to the request's total, or the first is NO_INTEGER and the others mean nothing. */
struct request_parts {
    int64_t of[REQUEST_PART_COUNT];
};

struct explanation {
    const int64_t *device_times; /* for each row of served_batch; NO_INTEGER where no device capture covers it */
    size_t device_batches;       /* how many have one. If none does, the parts are of the times that batches ran */
    struct request_parts *parts; /* for each row of served_request */
};

static inline bool is_explained(const struct request_parts *parts)
{
    return parts->of[REQUEST_QUEUE] != NO_INTEGER;
}

#endif
