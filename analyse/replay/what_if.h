/* The changes that `path --what-if` takes: read from their text, and then looked up in a job. */
#ifndef REPLAY_WHAT_IF_H
#define REPLAY_WHAT_IF_H

#include "analyse/base/error.h"
#include "analyse/replay/replay.h"

struct what_if {
    const char *text; /* as it was typed */
    enum { OF_KERNEL, OF_HOST, OF_FUNCTION, OF_LINK, OF_COMMUNICATION } subject;
    const char *name;   /* of the kernel type or the function */
    int64_t rank, peer; /* NO_RANK for all ranks. Only a link has a peer */
    double factor;
};

/* The name lives in the budget. */
bool parse_what_if(struct memory *memory, const char *text, struct what_if *what_if, struct error *error);

/* The most changes that one what-if makes. */
#define CHANGES_OF_A_WHAT_IF 2

/*
 * Appends to `changes`. `mark` is the bit of work_label.marks that a function has. Fails if the job has no such rank,
 * kernel, function or link.
 */
bool apply_what_if(const struct job *job, const struct job_graph *graph, const struct what_if *what_if, unsigned mark,
                   struct change *changes, size_t *count, struct error *error);

#endif
