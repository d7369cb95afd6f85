/* Finds how often a sequence of kernels repeats, and between which kernels each repetition ends. */
#ifndef LINK_RHYTHM_H
#define LINK_RHYTHM_H

#include "analyse/link/kernel_sequence.h"

/* Gap n lies before beat n, and the last gap behind the last beat. The owner calls rhythm_free. */
struct rhythm {
    const struct kernel_sequence *sequence;
    enum duty duty; /* of the beats */
    row_id *beats;  /* their places */
    size_t beat_count;
    size_t stride; /* the beats of a step */
    row_id *turns; /* the gaps between two beats in which one step ends and the next begins, ascending */
    size_t turn_count;
};

/* It has no turns if nothing repeats. */
struct rhythm rhythm_of(const struct kernel_sequence *sequence);
void rhythm_free(struct rhythm *rhythm);

/* The places at which a step could begin in a gap: from behind the beat before it, up to and with the next beat. */
struct places places_of_gap(const struct rhythm *rhythm, size_t gap);
/* The first place around which the kernels are those of the capture's end and then its start, or `places.end`. */
size_t find_seam(const struct kernel_sequence *sequence, struct places places);

#endif
