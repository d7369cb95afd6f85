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
static _Atomic int64_t deadline_ns;
static atomic_int deferred; /* a signal that came while `deferring_thread` held a mutex, or 0 */
static _Atomic pthread_t deferring_thread;
/* How many mutexes a thread holds. Unlike __thread in a loaded library, reading it never allocates. */
static pthread_key_t held_key;
static bool has_key;

/* Before the library's other constructors. */
__attribute__((constructor(101))) static void create_key(void)
{
    has_key = pthread_key_create(&held_key, NULL) == 0;
}

static intptr_t mutexes_held(void)
{
    return has_key ? (intptr_t)pthread_getspecific(held_key) : 0;
}

static intptr_t change_held(int change)
{
    intptr_t held = mutexes_held() + change;
    if (has_key && held >= 0)
        pthread_setspecific(held_key, (void *)held);
    return held;
}

static void finish_and_die(int number)
{
    struct sigaction present;
    if (sigaction(number, NULL, &present) != 0 || present.sa_handler != finish_and_die)
        return; /* a later handler of the program's has passed it on, and the program decides */
    if (!last_signal_is_waiting())
        deadline_ns = steady_ns() + PATIENCE_NS;
    waiting_in = getpid();
    if (mutexes_held()) {
        deferring_thread = pthread_self();
        deferred = number;
        return;
    }
    /* The wait has a limit because this thread may hold a lock of the vendor's that the other needs. */
    while (thread_runs && steady_ns() < deadline_ns)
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

bool last_signal_is_deferred(void)
{
    return deferred && pthread_equal(deferring_thread, pthread_self()) && last_signal_is_waiting();
}

void library_lock(pthread_mutex_t *mutex)
{
    change_held(1);
    pthread_mutex_lock(mutex);
}

void library_unlock(pthread_mutex_t *mutex)
{
    pthread_mutex_unlock(mutex);
    if (!change_held(-1) && last_signal_is_deferred())
        raise(atomic_exchange(&deferred, 0));
}
