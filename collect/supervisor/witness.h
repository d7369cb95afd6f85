/*
 * A signal does not say whether it was sent to us or to our whole process group, where the job has it already. The
 * witness is an idle process in that group: what has reached it too was not meant for us alone.
 */
#ifndef COLLECT_SUPERVISOR_WITNESS_H
#define COLLECT_SUPERVISOR_WITNESS_H

#include <signal.h>
#include <stdbool.h>

struct witness {
    pid_t pid; /* 0 when there is none, which then sees nothing */
    int socket;
};

/* The signals in question must be blocked. `own_arguments` is our argv. */
void witness_start(struct witness *witness, char **own_arguments, char **command);

/* Whether it has this signal from the same sender. Each is counted once. */
bool witness_saw(struct witness *witness, const siginfo_t *signal);

void witness_end(struct witness *witness);

#endif
