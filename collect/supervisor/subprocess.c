#include "collect/supervisor/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/common/clock.h"
#include "collect/common/setting_value.h"

#define HURRIED_NS SECOND_NS
#define CHECK_TIMEOUT_NS (10 * SECOND_NS)

pid_t fork_helper(int death_signal)
{
    pid_t parent = getpid();
    pid_t pid = fork();
    if (pid > 0)
        setpgid(pid, pid); /* here too, so that the group exists whichever of us runs first */
    if (pid != 0)
        return pid;
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, death_signal);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    int nothing = open("/dev/null", O_RDWR);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    if (nothing > STDERR_FILENO)
        close(nothing);
    return 0;
}

bool subprocess_fork(struct subprocess *child, int death_signal)
{
    int ends[2] = {-1, -1};
    *child = (struct subprocess){.pid = -1, .pipe = -1, .status = W_EXITCODE(127, 0)};
    if (pipe2(ends, O_CLOEXEC) == 0)
        child->pid = fork_helper(death_signal);
    if (child->pid == 0) {
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        return true;
    }
    if (child->pid < 0)
        format_text(child->output, sizeof(child->output), "cannot start a process: %s", strerror(errno));
    child->pipe = ends[0];
    if (ends[1] >= 0)
        close(ends[1]);
    return false;
}

void subprocess_start(struct subprocess *child, const char *const *command, int stdin_fd, int stdout_fd,
                      int death_signal)
{
    if (!subprocess_fork(child, death_signal))
        return;
    if (stdin_fd >= 0)
        dup2(stdin_fd, STDIN_FILENO);
    if (stdout_fd >= 0)
        dup2(stdout_fd, STDOUT_FILENO);
    sigset_t none;
    sigemptyset(&none);
    signal(SIGTERM, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execv(command[0], (char *const *)command);
    dprintf(STDERR_FILENO, "cannot run %s: %s", command[0], strerror(errno));
    _exit(127);
}

static bool asked_to_stop(void)
{
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, SIGTERM) == 1;
}

/* False at the end of the output. */
static bool read_output(struct subprocess *child)
{
    char overflow[4096];
    size_t used = strlen(child->output);
    size_t room = sizeof(child->output) - 1 - used;
    ssize_t got = room ? read(child->pipe, child->output + used, room) : read(child->pipe, overflow, sizeof(overflow));
    if (room && got > 0)
        child->output[used + (size_t)got] = '\0';
    return got > 0;
}

static void kill_and_reap(pid_t pid)
{
    kill(-pid, SIGKILL);
    /* A process stuck in the driver ignores even that. */
    for (int waited_ms = 0; waited_ms < 200 && waitpid(pid, NULL, WNOHANG) == 0; waited_ms++)
        usleep(1000);
}

bool subprocess_finish(struct subprocess *child, int64_t deadline_ns, bool hurry)
{
    struct pollfd output = {child->pipe, POLLIN, 0};
    for (bool ended = child->pid < 0; !ended;) {
        if (poll(&output, 1, output.fd < 0 ? 1 : 50) > 0 && !read_output(child))
            output.fd = -1;
        ended = waitpid(child->pid, &child->status, WNOHANG) != 0;
        if (hurry && asked_to_stop() && deadline_ns > steady_ns() + HURRIED_NS)
            deadline_ns = steady_ns() + HURRIED_NS;
        if (!ended && steady_ns() >= deadline_ns) {
            kill_and_reap(child->pid);
            ended = child->timed_out = true;
        }
    }
    while (!child->timed_out && steady_ns() < deadline_ns + HURRIED_NS && poll(&output, 1, 0) > 0 && read_output(child))
        continue;
    if (child->pipe >= 0)
        close(child->pipe);
    return !child->timed_out && child->status == 0;
}

void subprocess_explain(const struct subprocess *child, struct failure *failure)
{
    const char *text = child->output + strspn(child->output, " \r\n");
    int length = (int)strnlen(text, 300);
    while (length > 0 && strchr(" \r\n", text[length - 1]))
        length--;
    if (child->timed_out)
        failure_set(failure, "no answer in time");
    else if (WIFSIGNALED(child->status))
        failure_set(failure, "%s%s%.*s", strsignal(WTERMSIG(child->status)), length ? ": " : "", length, text);
    else if (length)
        failure_set(failure, "%.*s", length, text);
    else
        failure_set(failure, "no output, exit status %d", WEXITSTATUS(child->status));
}

bool check_in_child(bool (*check)(struct failure *), const char *subject, struct failure *failure)
{
    struct subprocess child;
    if (subprocess_fork(&child, SIGKILL)) {
        bool passed = check(failure);
        if (!passed)
            dprintf(STDERR_FILENO, "%s", failure->text);
        exit(passed ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    if (subprocess_finish(&child, steady_ns() + CHECK_TIMEOUT_NS, false))
        return true;
    subprocess_explain(&child, failure);
    if (child.timed_out || WIFSIGNALED(child.status))
        failure_set(failure, "%s fails in a process that loads it (%s)", subject, failure->text);
    return false;
}

static bool is_program(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

bool find_program(const char *name, char path[PATH_MAX])
{
    if (strchr(name, '/'))
        return format_text(path, PATH_MAX, "%s", name) && is_program(path);
    const char *list = getenv("PATH");
    const char *directory = NULL;
    size_t length = 0;
    while (list && list_next(&list, ':', &directory, &length))
        if (format_text(path, PATH_MAX, "%.*s/%s", (int)length, directory, name) && is_program(path))
            return true;
    return false;
}
