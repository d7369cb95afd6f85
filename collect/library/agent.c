#include "collect/library/agent.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "collect/common/control.h"
#include "collect/common/files.h"
#include "collect/library/acl.h"
#include "collect/library/devices.h"
#include "collect/library/identity.h"
#include "collect/library/last_signal.h"
#include "collect/library/mspti.h"
#include "collect/library/process_capture.h"
#include "collect/library/recorder.h"

#define REQUEST_TIMEOUT_NS (5 * SECOND_NS)
#define FINISH_TIMEOUT_NS (15 * SECOND_NS)
#define CHECK_PERIOD_NS SECOND_NS

/* What the job's threads and ours share. The lock is never held during I/O or a callback. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t wake;
    pthread_cond_t served;
    pthread_t thread;
    bool running;
    bool finished;
    bool woken;

    enum request request; /* one at a time */
    uint64_t requests_served;
    bool answer_awaited; /* the slot stays taken until the asker has read the answer */
    int result;
    char text[REPLY_MAX]; /* the directory, and then the reply */
} shared = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct session session;
static bool session_valid;
static bool preloaded;
static atomic_bool has_recorded;

static void wake_thread(void)
{
    library_lock(&shared.lock);
    shared.woken = true;
    pthread_cond_signal(&shared.wake);
    library_unlock(&shared.lock);
}

/* When main() ends with pthread_exit, the process lives for as long as any thread does, ours included. */
static bool only_we_are_left(int64_t *checked_ns)
{
    if (steady_ns() - *checked_ns < CHECK_PERIOD_NS)
        return false;
    *checked_ns = steady_ns();
    char status[4096];
    return read_small_file("/proc/self/status", status, sizeof(status)) > 0 && strstr(status, "\nState:\tZ") &&
           strstr(status, "\nThreads:\t2\n");
}

static void *run_thread(void *unused)
{
    (void)unused;
    int64_t checked_ns = steady_ns();
    conductor_begin(&session);
    library_lock(&shared.lock);
    while (!shared.finished) {
        enum request request = shared.request;
        bool woken = shared.woken;
        shared.woken = false;
        library_unlock(&shared.lock);

        conductor_take_turn(woken);
        if (request == REQUEST_NOTHING && (last_signal_is_waiting() || only_we_are_left(&checked_ns)))
            request = REQUEST_FINISH;
        int result = request == REQUEST_NOTHING ? 0 : conductor_serve(request, shared.text);

        library_lock(&shared.lock);
        if (request != REQUEST_NOTHING) {
            shared.finished = request == REQUEST_FINISH;
            shared.request = REQUEST_NOTHING;
            shared.result = result;
            shared.requests_served++;
            pthread_cond_broadcast(&shared.served);
        }
        struct timespec until = ns_timespec(steady_ns() + CONTROL_PERIOD_NS);
        if (!shared.finished && !shared.woken && shared.request == REQUEST_NOTHING)
            pthread_cond_timedwait(&shared.wake, &shared.lock, &until);
    }
    library_unlock(&shared.lock);
    last_signal_set_thread(false);
    return NULL;
}

/* With the lock held. */
static bool ensure_thread(void)
{
    if (!shared.running && session_valid) {
        sigset_t all;
        sigset_t before;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &before);
        shared.running = pthread_create(&shared.thread, NULL, run_thread, NULL) == 0;
        pthread_sigmask(SIG_SETMASK, &before, NULL);
        last_signal_set_thread(shared.running);
        if (shared.running) {
            pthread_setname_np(shared.thread, "npucollect");
            pthread_detach(shared.thread);
        }
    }
    return shared.running && !shared.finished;
}

static bool on_our_thread(void)
{
    library_lock(&shared.lock);
    bool ours = shared.running && pthread_equal(pthread_self(), shared.thread);
    library_unlock(&shared.lock);
    return ours;
}

/* The last reset waits for ACL profiling to stop, because the program may call aclFinalize next. */
static void device_changed(bool any_is_set)
{
    if (on_our_thread() || (!session.supervised && !session.config_path[0] && !conductor_capture_number()))
        return;
    if (!any_is_set) {
        agent_ask(REQUEST_SYNC, NULL, NULL, 0);
        return;
    }
    identity_read_environment();
    last_signal_guard();
    library_lock(&shared.lock);
    ensure_thread();
    library_unlock(&shared.lock);
    wake_thread();
}

static void reset_thread_state(void)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&shared.wake, &attributes);
    pthread_cond_init(&shared.served, &attributes);
    pthread_condattr_destroy(&attributes);
    shared.running = shared.finished = shared.woken = shared.answer_awaited = false;
    shared.request = REQUEST_NOTHING;
    has_recorded = false;
    last_signal_set_thread(false);
    devices_reset(device_changed, preloaded);
    conductor_reset(&(struct conductor_calls){wake_thread, agent_finish});
    recorder_reset(wake_thread);
    mspti_reset(wake_thread);
}

/* ACL tells us when it is time. mspti does not, and a settings file may choose mspti at any moment. */
static bool needs_thread_unasked(void)
{
    if (!preloaded || !session_valid || !mspti_usable())
        return false;
    struct settings settings;
    session_settings(&session, &settings);
    return session_device_mode(&session, &settings) == DEVICE_MSPTI ||
           (session.config_path[0] && session.mspti != AVAILABILITY_NO);
}

static void before_fork(void)
{
    identity_lock();
    conductor_lock();
    library_lock(&shared.lock);
}

static void after_fork_in_parent(void)
{
    library_unlock(&shared.lock);
    conductor_unlock();
    identity_unlock();
}

static void after_fork_in_child(void)
{
    reset_thread_state();
    acl_forget_after_fork();
    if (needs_thread_unasked())
        ensure_thread();
    after_fork_in_parent();
}

static void load_once(void)
{
    struct failure failure;
    session_valid = session_import(&session, &failure);
    if (session_valid)
        identity_load(session.metadata);
    else
        say("warning: %s; this process is not captured", failure.text);
    reset_thread_state();
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

static void load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_once);
}

/* With the lock held. False when the time ran out, or a signal is to end the process once the lock is free. */
static bool wait_until_served(int64_t deadline_ns)
{
    struct timespec until = ns_timespec(steady_ns() + CONTROL_PERIOD_NS);
    pthread_cond_timedwait(&shared.served, &shared.lock, &until);
    return steady_ns() < deadline_ns && !last_signal_is_deferred();
}

static int ask_locked(enum request request, const char *directory, char *reply, size_t reply_size)
{
    if (!ensure_thread())
        return request == REQUEST_STOP ? NPUCOLLECT_UNCHANGED : NPUCOLLECT_FAILED;
    bool from_callback = pthread_equal(pthread_self(), shared.thread);
    int64_t deadline_ns = steady_ns() + (request == REQUEST_FINISH ? FINISH_TIMEOUT_NS : REQUEST_TIMEOUT_NS);
    while (shared.request != REQUEST_NOTHING || shared.answer_awaited)
        if (from_callback || !wait_until_served(deadline_ns))
            return NPUCOLLECT_FAILED;
    if (shared.finished)
        return NPUCOLLECT_FAILED;

    shared.request = request;
    format_text(shared.text, sizeof(shared.text), "%s", directory);
    pthread_cond_signal(&shared.wake);
    if (from_callback)
        return NPUCOLLECT_PENDING;
    uint64_t served_before = shared.requests_served;
    shared.answer_awaited = true;
    while (shared.requests_served == served_before && wait_until_served(deadline_ns))
        continue;
    shared.answer_awaited = false;
    pthread_cond_broadcast(&shared.served);
    if (shared.requests_served == served_before)
        return NPUCOLLECT_PENDING;
    if (reply && shared.result == NPUCOLLECT_OK && !format_text(reply, reply_size, "%s", shared.text))
        return NPUCOLLECT_INVALID;
    return shared.result;
}

int agent_ask(enum request request, const char *directory, char *reply, size_t reply_size)
{
    char absolute[PATH_MAX] = "";
    if (directory && (!*directory || !path_absolute(absolute, NULL, directory)))
        return NPUCOLLECT_INVALID;
    load();
    if (!on_our_thread())
        identity_read_environment();
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    library_lock(&shared.lock);
    int result = ask_locked(request, absolute, reply, reply_size);
    library_unlock(&shared.lock);
    pthread_setcancelstate(cancel_state, NULL);
    return result;
}

void agent_attach(void)
{
    load();
    if (recorder_level != RECORDER_UNDECIDED)
        return;
    if (session.supervised || session.config_path[0])
        agent_ask(REQUEST_SYNC, NULL, NULL, 0);
    int undecided = RECORDER_UNDECIDED;
    atomic_compare_exchange_strong(&recorder_level, &undecided, RECORDER_OFF);
}

void agent_before_first_record(void)
{
    if (atomic_load_explicit(&has_recorded, memory_order_relaxed) || atomic_exchange(&has_recorded, true))
        return;
    last_signal_guard();
    if (!process_has_folder())
        agent_ask(REQUEST_FOLDER, NULL, NULL, 0);
}

void agent_sync(void)
{
    agent_attach();
    library_lock(&shared.lock);
    bool running = shared.running;
    library_unlock(&shared.lock);
    if (running)
        agent_ask(REQUEST_SYNC, NULL, NULL, 0);
}

__attribute__((destructor)) void agent_finish(void)
{
    static atomic_bool gave_up;
    library_lock(&shared.lock);
    bool due = shared.running && !shared.finished;
    library_unlock(&shared.lock);
    if (due && !gave_up && agent_ask(REQUEST_FINISH, NULL, NULL, 0) != NPUCOLLECT_OK)
        gave_up = true;
}

__attribute__((constructor)) static void start_when_preloaded(void)
{
    const char *list = getenv("LD_PRELOAD");
    if (!list || !strstr(list, "libnpucollect"))
        return;
    preloaded = true;
    load();
    if (needs_thread_unasked())
        agent_attach();
}
