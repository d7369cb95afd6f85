#include "collect/supervisor/job.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/common/clock.h"

/* What a batch system or a user sends to a job. */
static const int passed_on[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,  SIGUSR1, SIGUSR2,
                                SIGALRM, SIGXCPU, SIGURG,  SIGWINCH, SIGPWR};

void job_init(struct job *job, char **own_arguments)
{
    *job = (struct job){.gate = -1, .own_arguments = own_arguments};
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &job->original_child_action);
    /* A closed stderr, a file size limit or a background write must not end or stop us. */
    sigset_t harmless;
    sigemptyset(&harmless);
    sigaddset(&harmless, SIGPIPE);
    sigaddset(&harmless, SIGXFSZ);
    sigaddset(&harmless, SIGTTOU);
    sigprocmask(SIG_BLOCK, &harmless, &job->original_mask);
    /* Our files must not take the numbers of standard streams that were closed. The job finds them closed again. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR | O_CLOEXEC) < 0)
            break;
}

void job_take_over_signals(struct job *job)
{
    sigemptyset(&job->awaited);
    sigaddset(&job->awaited, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(passed_on); i++)
        sigaddset(&job->awaited, passed_on[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        sigaddset(&job->awaited, number);
    sigprocmask(SIG_BLOCK, &job->awaited, NULL);
}

static _Noreturn void become_job(const struct job *job, int gate, char **command, const struct plan *plan,
                                 const struct session *session)
{
    if (!plan_prepare_environment(plan, session))
        say("warning: cannot set the job's environment: %s; it runs without capture", strerror(errno));
    char go = 0;
    while (read(gate, &go, 1) < 0 && errno == EINTR)
        continue;
    sigaction(SIGCHLD, &job->original_child_action, NULL);
    sigprocmask(SIG_SETMASK, &job->original_mask, NULL);
    execvp(command[0], command);
    int cause = errno;
    say("cannot run %s: %s", command[0], strerror(cause));
    _exit(cause == ENOENT ? 127 : 126);
}

bool job_create(struct job *job, char **command, const struct plan *plan, const struct session *session,
                struct failure *failure)
{
    int gate[2];
    if (pipe2(gate, O_CLOEXEC) != 0 || (job->pid = fork()) < 0)
        return FAIL(failure, "cannot start %s: %s", command[0], strerror(errno));
    if (job->pid == 0) {
        close(gate[1]);
        become_job(job, gate[0], command, plan, session);
    }
    close(gate[0]);
    job->gate = gate[1];
    job->running = true;
    witness_start(&job->witness, job->own_arguments, command);
    return true;
}

void job_release(struct job *job)
{
    if (job->gate < 0)
        return;
    /* A byte, because the samplers hold the pipe open too. It fails only when the job is dead already. */
    ssize_t written = write(job->gate, "", 1);
    (void)written;
    close(job->gate);
    job->gate = -1;
}

static bool job_got_it_too(struct job *job, const siginfo_t *signal)
{
    return witness_saw(&job->witness, signal) && getpgid(job->pid) == getpgrp();
}

static bool asks_to_end(int number)
{
    struct sigaction action;
    if (number == SIGHUP) /* not under nohup */
        return sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN;
    return number == SIGINT || number == SIGTERM || number == SIGQUIT;
}

bool job_wait(struct job *job, int64_t ns)
{
    siginfo_t signal;
    struct timespec timeout = ns_timespec(ns);
    int number = sigtimedwait(&job->awaited, &signal, &timeout);
    if (!job->running)
        return asks_to_end(number);
    if (number > 0 && number != SIGCHLD && !job_got_it_too(job, &signal))
        kill(job->pid, number);
    job->running = waitpid(job->pid, &job->status, WNOHANG) == 0;
    if (!job->running)
        witness_end(&job->witness);
    return false;
}

int job_exit_status(const struct job *job)
{
    if (!WIFSIGNALED(job->status))
        return WEXITSTATUS(job->status);
    int number = WTERMSIG(job->status);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* the core that matters is the job's */
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    return 128 + number;
}
