#include "collect/library/conductor.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "collect/common/files.h"
#include "collect/common/staging.h"
#include "collect/library/acl.h"
#include "collect/library/last_signal.h"
#include "collect/library/process_capture.h"
#include "collect/library/recorder.h"

#define FLUSH_PERIOD_NS (250 * MILLISECOND_NS)
#define LEAST_STEP_GRACE_NS (2 * SECOND_NS)
#define MOMENT_COUNT (NPUCOLLECT_METRICS_STOP + 1)

struct listener {
    npucollect_callback *callback;
    void *context;
    bool is_new;
};

/* What the job's threads tell us. The lock is never held during I/O or a callback. */
static struct {
    pthread_mutex_t lock;
    int64_t steps;
    int64_t steps_left; /* 0 for no limit */
    int64_t last_step_ns;
    int64_t step_length_ns;
    bool step_limit_reached;
    bool device_yielded;
    struct listener listeners[MOMENT_COUNT];
} shared = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The library thread's alone. */
static struct {
    struct control control;
    struct process_capture capture;
    bool capturing;
    bool metrics_on;
    bool exit_handled;
    unsigned starts;
    unsigned folders;
    int64_t flushed_ns;
} own;

static struct conductor_calls calls;
static atomic_uint capture_number;

void conductor_reset(const struct conductor_calls *new_calls)
{
    calls = *new_calls;
    acl_guard_exit(calls.finish);
    shared.steps_left = 0;
    shared.step_limit_reached = false;
    capture_number = 0;
}

void conductor_begin(const struct session *session)
{
    memset(&own, 0, sizeof(own));
    own.flushed_ns = steady_ns();
    control_init(&own.control, session, session->supervised);
}

static void notify(enum npucollect_moment moment, bool only_if_new)
{
    conductor_lock();
    struct listener listener = shared.listeners[moment];
    shared.listeners[moment].is_new = false;
    conductor_unlock();
    if (listener.callback && (listener.is_new || !only_if_new))
        listener.callback(listener.context);
}

static void change_folder(void)
{
    process_capture_end(&own.capture, "next folder");
    process_capture_begin(&own.capture, &own.control, own.folders++);
}

static void follow_devices(void)
{
    conductor_lock();
    bool yielded = shared.device_yielded;
    conductor_unlock();
    while (!process_capture_follow_devices(&own.capture, yielded))
        change_folder();
    /* Exit handlers run newest first, so this one runs while the vendor's objects are still alive. */
    if (!own.exit_handled && (own.capture.acl_devices || own.capture.device == DEVICE_MSPTI))
        own.exit_handled = atexit(calls.finish) == 0;
}

static void open_capture(void)
{
    process_capture_begin(&own.capture, &own.control, own.folders++);
    /* What the host sampled before this process first called us belongs to its capture too. */
    json_object_set_new(own.capture.folder.manifest, "opened_ns", json_integer(own.control.opened_ns));
    follow_devices();
    recorder_open(&own.control.settings);
    conductor_lock();
    int64_t limit = own.control.settings.step_limit;
    /* A step that is under way does not count, unless the program itself chose this moment. */
    bool in_mid_step = shared.steps > 0 && !own.control.by_request;
    shared.steps_left = limit > 0 ? limit + in_mid_step : 0;
    shared.step_limit_reached = false;
    capture_number = ++own.starts;
    conductor_unlock();
    json_object_set_new(own.capture.folder.manifest, "starts_with_step", json_boolean(!in_mid_step));
    own.capturing = true;
    notify(NPUCOLLECT_CAPTURE_START, false);
}

static void close_capture(void)
{
    recorder_close();
    conductor_lock();
    shared.steps_left = 0;
    capture_number = 0;
    conductor_unlock();
    process_capture_end(&own.capture, own.control.stop_reason);
    own.capturing = false;
    notify(NPUCOLLECT_CAPTURE_STOP, false);
}

static void obey_control(void)
{
    if (own.control.open && !own.capturing)
        open_capture();
    else if (!own.control.open && own.capturing)
        close_capture();
    else if (own.capturing)
        notify(NPUCOLLECT_CAPTURE_START, true);
    else
        recorder_close();
}

static void follow_metrics_switch(bool on)
{
    if (on || own.metrics_on)
        notify(on ? NPUCOLLECT_METRICS_START : NPUCOLLECT_METRICS_STOP, on == own.metrics_on);
    own.metrics_on = on;
}

static void follow_steps(void)
{
    conductor_lock();
    own.control.last_step_ns = shared.last_step_ns;
    bool reached = shared.step_limit_reached;
    int64_t grace_ns = 2 * shared.step_length_ns;
    shared.step_limit_reached = false;
    conductor_unlock();
    if (reached && own.capturing) {
        process_capture_make_folder(&own.capture);
        control_announce(&own.control, LIMIT_STEPS, grace_ns > LEAST_STEP_GRACE_NS ? grace_ns : LEAST_STEP_GRACE_NS);
        close_capture();
    }
}

/* The supervisor measures the whole session. This holds when it has died, or never was. */
static void check_own_size(void)
{
    int64_t limit = own.control.settings.max_size;
    const char *folder = own.capture.folder.path;
    if (limit > 0 && folder[0] && tree_size(folder) + staging_size(folder) >= limit)
        control_announce(&own.control, LIMIT_SIZE, 0);
}

void conductor_take_turn(bool woken)
{
    follow_steps();
    if (control_poll(&own.control) && own.capturing)
        recorder_configure(&own.control.settings);
    if (own.capturing && own.control.open) {
        follow_devices();
        if (woken || steady_ns() - own.flushed_ns >= FLUSH_PERIOD_NS) {
            own.flushed_ns = steady_ns();
            process_capture_flush(&own.capture);
            check_own_size();
        }
    }
    obey_control();
    follow_metrics_switch(own.control.settings.metric_enable);
}

static int start_by_request(const char *directory)
{
    if (own.capturing)
        return process_capture_make_folder(&own.capture) ? NPUCOLLECT_UNCHANGED : NPUCOLLECT_FAILED;
    control_open(&own.control, directory);
    if (!make_directories(own.control.directory)) {
        say("warning: cannot write a capture in %s: %s", own.control.directory, strerror(errno));
        control_close(&own.control, "failed");
        return NPUCOLLECT_FAILED;
    }
    open_capture();
    return process_capture_make_folder(&own.capture) ? NPUCOLLECT_OK : NPUCOLLECT_FAILED;
}

static int describe_settings(char *reply)
{
    const struct session *session = own.control.session;
    json_t *description = settings_describe(&own.control.settings);
    json_object_set_new(description, "has_config", json_boolean(session->config_path[0]));
    json_object_set_new(description, "by_request", json_boolean(own.control.by_request));
    json_object_set_new(
        description, "no_device",
        json_boolean(json_object_get(session->options, "device") && own.control.settings.device == DEVICE_NONE));
    json_object_set_new(description, "uses_mspti",
                        json_boolean(session_device_mode(session, &own.control.settings) == DEVICE_MSPTI));
    char *text = json_dumps(description, JSON_COMPACT);
    bool fits = text && format_text(reply, REPLY_MAX, "%s", text);
    free(text);
    json_decref(description);
    return fits ? NPUCOLLECT_OK : NPUCOLLECT_FAILED;
}

int conductor_serve(enum request request, char *text)
{
    if (request == REQUEST_START)
        return start_by_request(text);
    if (request == REQUEST_SETTINGS)
        return describe_settings(text);
    if (request == REQUEST_FINISH)
        follow_metrics_switch(false);
    if (request == REQUEST_SYNC || !own.capturing)
        return NPUCOLLECT_UNCHANGED;
    if (request == REQUEST_STOP || request == REQUEST_FINISH) {
        control_close(&own.control, request == REQUEST_STOP ? "stopped" : "exit");
        close_capture();
        return NPUCOLLECT_OK;
    }
    if (request == REQUEST_NEXT_FOLDER) {
        change_folder();
        follow_devices();
    }
    if (!process_capture_make_folder(&own.capture))
        return NPUCOLLECT_FAILED;
    format_text(text, REPLY_MAX, "%s", own.capture.folder.path);
    return NPUCOLLECT_OK;
}

unsigned conductor_capture_number(void)
{
    return capture_number;
}

void conductor_step(void)
{
    int64_t now_ns = wall_ns();
    conductor_lock();
    int64_t number = ++shared.steps;
    shared.step_length_ns = shared.last_step_ns ? now_ns - shared.last_step_ns : 0;
    shared.last_step_ns = now_ns;
    conductor_unlock();

    recorder_write_step(now_ns, number);

    conductor_lock();
    bool reached = shared.steps_left > 0 && --shared.steps_left == 0;
    if (reached) {
        recorder_close();
        capture_number = 0;
        shared.step_limit_reached = true;
    }
    conductor_unlock();
    if (reached)
        calls.wake();
}

void conductor_set_callback(enum npucollect_moment moment, npucollect_callback *callback, void *context)
{
    conductor_lock();
    shared.listeners[moment] = (struct listener){callback, context, true};
    conductor_unlock();
}

void conductor_yield_device(void)
{
    conductor_lock();
    shared.device_yielded = true;
    conductor_unlock();
}

void conductor_lock(void)
{
    library_lock(&shared.lock);
}

void conductor_unlock(void)
{
    library_unlock(&shared.lock);
}
