/*
 * The user's command. It shares our process group, stdin, stdout and stderr, and gets the signal mask and dispositions
 * that we were given, so it runs as it would without us.
 */
#ifndef COLLECT_SUPERVISOR_JOB_H
#define COLLECT_SUPERVISOR_JOB_H

#include <signal.h>

#include "collect/supervisor/plan.h"
#include "collect/supervisor/witness.h"

struct job {
    pid_t pid; /* 0 without a command */
    bool running;
    int status;
    int gate;
    char **own_arguments;
    struct witness witness;
    sigset_t awaited;
    sigset_t original_mask;
    struct sigaction original_child_action;
};

/* Call first: it notes what we were given, and lets us wait for children. */
void job_init(struct job *job, char **own_arguments);

/* From here on, signals come only through job_wait(). */
void job_take_over_signals(struct job *job);

/* Makes the job's process, which waits for job_release() before it runs the command. */
bool job_create(struct job *job, char **command, const struct plan *plan, const struct session *session,
                struct failure *failure);
void job_release(struct job *job);

/*
 * Waits for a signal, at most `ns`, and passes it on unless the job has it too. True when there is no job and it asks
 * us to end.
 */
bool job_wait(struct job *job, int64_t ns);

/* Returns the job's exit status, or dies of the signal that the job died of. */
int job_exit_status(const struct job *job);

#endif
