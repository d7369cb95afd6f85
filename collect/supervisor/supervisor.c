#include "collect/supervisor/supervisor.h"

#include <stdlib.h>

#include "collect/supervisor/census.h"
#include "collect/supervisor/summary.h"

#define PATIENCE_NS (2 * SECOND_NS)
#define SIZE_CHECK_PERIOD_NS (250 * MILLISECOND_NS)

struct supervisor {
    struct options *options;
    struct session session;
    struct plan plan;
    struct control control;
    struct job *job;
    struct host_capture host;
    struct job_sources announced;
    int64_t next_size_check_ns;
};

static void check_size(struct supervisor *supervisor)
{
    struct control *control = &supervisor->control;
    int64_t started_ns = steady_ns();
    if (!control->open || control->settings.max_size <= 0 || started_ns < supervisor->next_size_check_ns)
        return;
    struct census census = census_take(control->session, control->directory, control->session->start_ns);
    int64_t bytes = census.bytes + perf_text_to_come(supervisor->options, supervisor->host.folder.path);
    census_free(&census);
    if (bytes >= control->settings.max_size)
        control_announce(control, LIMIT_SIZE, 0);
    /* On a slow or crowded file system, look less often. */
    supervisor->next_size_check_ns = steady_ns() + SIZE_CHECK_PERIOD_NS + 100 * (steady_ns() - started_ns);
}

static void note_job_sources(struct supervisor *supervisor)
{
    const struct settings *settings = &supervisor->control.settings;
    enum device_mode device = session_device_mode(&supervisor->session, settings);
    if (!supervisor->options->command)
        return;
    supervisor->announced.acl |= device == DEVICE_ACL;
    supervisor->announced.mspti |= device == DEVICE_MSPTI;
    supervisor->announced.torch |= settings->torch != TORCH_OFF;
}

static void take_turn(struct supervisor *supervisor)
{
    struct control *control = &supervisor->control;
    bool tell = !supervisor->options->quiet;
    bool is_first = !control->polled;
    control_poll(control);
    check_size(supervisor);
    if (control->open && !supervisor->host.open) {
        host_capture_open(&supervisor->host);
        note_job_sources(supervisor);
        if (tell && !is_first)
            say("capture started");
    } else if (!control->open && supervisor->host.open) {
        host_capture_close(&supervisor->host, control->stop_reason);
        if (tell)
            say("capture stopped: %s", control->stop_reason);
    }
    host_capture_tend(&supervisor->host);
}

static void wait_for_samplers(struct supervisor *supervisor)
{
    struct host_capture *host = &supervisor->host;
    int64_t tell_at_ns = supervisor->options->quiet ? INT64_MAX : steady_ns() + PATIENCE_NS;
    for (host_capture_tend(host); host->sampler_count; host_capture_tend(host)) {
        if (steady_ns() >= tell_at_ns) {
            say("waiting for --%s to finish its files; Ctrl-C gives up on them", host->samplers[0].run->source->name);
            tell_at_ns = INT64_MAX;
        }
        if (job_wait(supervisor->job, CONTROL_PERIOD_NS))
            host_capture_abandon(host);
    }
}

static void supervise(struct supervisor *supervisor)
{
    struct job *job = supervisor->job;
    struct host_capture *host = &supervisor->host;
    host->options = supervisor->options;
    host->plan = &supervisor->plan;
    host->control = &supervisor->control;
    host->job = job->pid;

    take_turn(supervisor);
    job_release(job);
    while (!job_wait(job, CONTROL_PERIOD_NS) && (job->running || !job->pid)) {
        take_turn(supervisor);
        if (!job->pid && control_exhausted(&supervisor->control))
            break;
    }
    if (host->open)
        host_capture_close(host, job->pid ? "exit" : "interrupted");
    wait_for_samplers(supervisor);
    control_remove_announcements(&supervisor->control);
}

static bool prepare(struct supervisor *supervisor, struct failure *failure)
{
    struct options *options = supervisor->options;
    if (!session_create(&supervisor->session, options->output, options->config, failure) ||
        !plan_make(&supervisor->plan, options, &supervisor->session, failure))
        return false;
    supervisor->session.start_ns = wall_ns(); /* the probes do not count against the limits */
    control_init(&supervisor->control, &supervisor->session, false);
    job_take_over_signals(supervisor->job);
    return !options->command ||
           job_create(supervisor->job, options->command, &supervisor->plan, &supervisor->session, failure);
}

int supervisor_run(struct options *options, struct job *job)
{
    static struct supervisor supervisor;
    struct failure failure;
    supervisor.options = options;
    supervisor.job = job;
    bool ready = prepare(&supervisor, &failure);
    if (ready) {
        supervise(&supervisor);
        summarise(&supervisor.host, supervisor.announced);
    } else {
        say("%s", failure.text);
    }
    session_free(&supervisor.session);
    return ready ? job_exit_status(job) : EXIT_FAILURE;
}
