/*
 * Helper processes that cannot hang us. Each has a process group of its own, so that the terminal's signals miss it
 * and a timeout ends its children too, and each is ended when its parent dies. No shell is involved.
 */
#ifndef COLLECT_SUPERVISOR_SUBPROCESS_H
#define COLLECT_SUPERVISOR_SUBPROCESS_H

#include <limits.h>
#include <stdint.h>
#include <sys/types.h>

#include "collect/common/message.h"

struct subprocess {
    pid_t pid;
    int pipe; /* its stderr, and its stdout unless that goes elsewhere */
    int status;
    bool timed_out;
    char output[16384]; /* the start of what it printed */
};

/* fork() for a helper, whose stdin and stdout are /dev/null. It gets `death_signal` when its parent dies. */
pid_t fork_helper(int death_signal);

/* True in the child, whose stdout and stderr are then the pipe. */
bool subprocess_fork(struct subprocess *child, int death_signal);

/* `stdin_fd` and `stdout_fd` may be -1. A failure to start shows in subprocess_finish(). */
void subprocess_start(struct subprocess *child, const char *const *command, int stdin_fd, int stdout_fd,
                      int death_signal);

/*
 * Collects the output and the status, or kills the child at `deadline_ns` on the steady clock. With `hurry`, a SIGTERM
 * that is pending for us brings the deadline forward. True when it exited with 0.
 */
bool subprocess_finish(struct subprocess *child, int64_t deadline_ns, bool hurry);

/* Why it failed, in one line. */
void subprocess_explain(const struct subprocess *child, struct failure *failure);

/* Runs `check` in a child, where a vendor library may abort or hang without harm. */
bool check_in_child(bool (*check)(struct failure *), const char *subject, struct failure *failure);

/* `name` itself when it has a slash, else the first match on PATH. */
bool find_program(const char *name, char path[PATH_MAX]);

#endif
