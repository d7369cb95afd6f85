#include "collect/library/last_signal.h"

#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "collect/common/clock.h"
#include "collect/common/message.h"

#define PATIENCE_NS (5 * SECOND_NS)

static atomic_bool thread_runs;
static _Atomic pid_t waiting_in; /* a forked child inherits it, but not the signal */

static void finish_and_die(int number)
{
    struct sigaction present;
    if (sigaction(number, NULL, &present) != 0 || present.sa_handler != finish_and_die)
        return; /* a later handler of the program's has passed it on, and the program decides */
    waiting_in = getpid();
    /* The wait has a limit because this thread may hold a lock that the other needs. */
    for (int64_t deadline_ns = steady_ns() + PATIENCE_NS; thread_runs && steady_ns() < deadline_ns;)
        poll(NULL, 0, 1);
    signal(number, SIG_DFL);
    raise(number);
}

void last_signal_guard(void)
{
    static const int numbers[] = {SIGTERM, SIGINT, SIGHUP};
    if (getpid() == 1) /* the default of a container's first process is to ignore them */
        return;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction present;
        if (sigaction(numbers[i], NULL, &present) == 0 && present.sa_handler == SIG_DFL)
            sigaction(numbers[i], &(struct sigaction){.sa_handler = finish_and_die, .sa_flags = SA_ONSTACK}, NULL);
    }
}

void last_signal_set_thread(bool running)
{
    thread_runs = running;
}

bool last_signal_is_waiting(void)
{
    pid_t process = waiting_in;
    return process && process == getpid();
}
