#include "collect/supervisor/witness.h"

#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/common/clock.h"

#define NAME "signal-witness"
#define SENDER_PATIENCE_NS (50 * MILLISECOND_NS) /* a batch system signals one process after another */
#define ANSWER_TIMEOUT_MS 5000

/* pkill and killall, when they are after npucollect, must miss it; what matches the job's words may match it too. */
static void take_own_name(char **own, char **command)
{
    for (char **argument = own; *argument && *argument != command[0]; argument++)
        memset(*argument, ' ', strlen(*argument));
    if (own[0])
        memcpy(own[0], NAME, strnlen(NAME, strlen(own[0])));
    prctl(PR_SET_NAME, NAME);
}

static _Noreturn void answer_questions(int socket)
{
    for (siginfo_t asked; recv(socket, &asked, sizeof(asked), 0) == sizeof(asked);) {
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, asked.si_signo);
        siginfo_t got;
        struct timespec patience = ns_timespec(SENDER_PATIENCE_NS);
        bool seen = false;
        while (!seen && sigtimedwait(&only, &got, &patience) > 0)
            seen = got.si_pid == asked.si_pid && got.si_code == asked.si_code;
        send(socket, &seen, sizeof(seen), MSG_NOSIGNAL);
    }
    _exit(0);
}

void witness_start(struct witness *witness, char **own_arguments, char **command)
{
    int ends[2];
    *witness = (struct witness){0, -1};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        take_own_name(own_arguments, command);
        close(ends[0]);
        for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
            close(fd);
        answer_questions(ends[1]);
    }
    close(ends[1]);
    if (pid > 0)
        *witness = (struct witness){pid, ends[0]};
    else
        close(ends[0]);
}

bool witness_saw(struct witness *witness, const siginfo_t *signal)
{
    bool seen = false;
    if (witness->pid && (send(witness->socket, signal, sizeof(*signal), MSG_NOSIGNAL) < 0 ||
                         poll(&(struct pollfd){witness->socket, POLLIN, 0}, 1, ANSWER_TIMEOUT_MS) <= 0 ||
                         recv(witness->socket, &seen, sizeof(seen), 0) <= 0))
        witness_end(witness);
    return seen;
}

void witness_end(struct witness *witness)
{
    if (!witness->pid)
        return;
    kill(witness->pid, SIGKILL);
    waitpid(witness->pid, NULL, 0);
    close(witness->socket);
    witness->pid = 0;
}
