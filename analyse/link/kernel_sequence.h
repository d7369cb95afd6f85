/* The kernels of the busiest device in the order of their start, as symbols in which to seek repetition. */
#ifndef LINK_KERNEL_SEQUENCE_H
#define LINK_KERNEL_SEQUENCE_H

#include "analyse/model/profile.h"

/* What a kernel does in a model, as far as its name tells. */
enum duty {
    DUTY_NONE,
    DUTY_MATRIX,    /* a matrix product or a convolution */
    DUTY_ATTENTION, /* of a forward pass; one kernel for each layer has this duty */
    DUTY_EMBEDDING,
    DUTY_SAMPLER,
    DUTY_BACKWARD,
    DUTY_OPTIMIZER,
    DUTY_COUNT,
};

/* The owner calls kernel_sequence_free. */
struct kernel_sequence {
    const struct profile *profile;
    uint32_t device;
    size_t count, symbol_count;
    row_id *tasks;
    uint32_t *symbols; /* one for each type of kernel, numbered in order of first use */
    uint8_t *duties;
    size_t on_duty[DUTY_COUNT];
};

/* The places first to end - 1 of a sequence. */
struct places {
    size_t first, end;
};

/* Reads task and kernel. */
struct kernel_sequence kernel_sequence_of(const struct profile *profile);
void kernel_sequence_free(struct kernel_sequence *sequence);

/* The first or the last place with a duty, or places.end if there is none. */
size_t first_on_duty(const struct kernel_sequence *sequence, struct places places, enum duty duty);
size_t last_on_duty(const struct kernel_sequence *sequence, struct places places, enum duty duty);

static inline int64_t start_at(const struct kernel_sequence *sequence, size_t place)
{
    return sequence->profile->task->start[sequence->tasks[place]];
}

static inline int64_t end_at(const struct kernel_sequence *sequence, size_t place)
{
    return sequence->profile->task->end[sequence->tasks[place]];
}

/* The time since the kernel before it ended. `place` is not 0. */
static inline int64_t idle_before(const struct kernel_sequence *sequence, size_t place)
{
    return start_at(sequence, place) - end_at(sequence, place - 1);
}

#endif
