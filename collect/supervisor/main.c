/* npucollect: runs the job, samples the host beside it, and ends as the job does. */
#include <stdio.h>
#include <stdlib.h>

#include "collect/supervisor/census.h"
#include "collect/supervisor/host_capture.h"
#include "collect/supervisor/job.h"
#include "schemas/version.h"

#define EXIT_USAGE 2
#define PATIENCE_NS (2 * SECOND_NS)
#define SIZE_CHECK_PERIOD_NS (250 * MILLISECOND_NS)

struct supervisor {
    struct options options;
    struct session session;
    struct plan plan;
    struct control control;
    struct job job;
    struct host_capture host;
    int64_t next_size_check_ns;
};

static void check_size(struct supervisor *supervisor)
{
    struct control *control = &supervisor->control;
    int64_t started_ns = steady_ns();
    if (!control->open || control->settings.max_size <= 0 || started_ns < supervisor->next_size_check_ns)
        return;
    if (census_take(control->session, control->directory, control->session->start_ns).bytes >=
        control->settings.max_size)
        control_announce(control, LIMIT_SIZE, 0);
    /* On a slow or crowded file system, look less often. */
    supervisor->next_size_check_ns = steady_ns() + SIZE_CHECK_PERIOD_NS + 100 * (steady_ns() - started_ns);
}

static void take_turn(struct supervisor *supervisor)
{
    struct control *control = &supervisor->control;
    bool tell = !supervisor->options.quiet;
    bool is_first = !control->polled;
    control_poll(control);
    check_size(supervisor);
    if (control->open && !supervisor->host.open) {
        host_capture_open(&supervisor->host);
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
    int64_t tell_at_ns = supervisor->options.quiet ? INT64_MAX : steady_ns() + PATIENCE_NS;
    for (host_capture_tend(host); host->sampler_count; host_capture_tend(host)) {
        if (steady_ns() >= tell_at_ns) {
            say("waiting for --%s to finish its files; Ctrl-C gives up on them", host->samplers[0].source->name);
            tell_at_ns = INT64_MAX;
        }
        if (job_wait(&supervisor->job, CONTROL_PERIOD_NS))
            host_capture_abandon(host);
    }
}

static void supervise(struct supervisor *supervisor)
{
    struct job *job = &supervisor->job;
    struct host_capture *host = &supervisor->host;
    host->options = &supervisor->options;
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

static void summarise(const struct supervisor *supervisor)
{
    const char *directory = supervisor->control.directory;
    struct census census = census_take(&supervisor->session, directory, supervisor->session.start_ns);
    const struct settings *settings = &supervisor->control.settings;
    if (supervisor->options.named[SOURCE_TORCH] && supervisor->host.cycles && !census.with_operators &&
        (settings->activities & ACTIVITY_CPU))
        say("warning: no PyTorch operators were recorded. The job may have ended before the schedule's active steps; "
            "for one that makes no steps, use --duration");
    if (supervisor->options.quiet)
        return;
    size_t captures = census.process_captures ? census.process_captures : census.host_captures;
    if (captures)
        say("%zu capture%s, %.1f %s. Next: npuanalyse '%s'", captures, captures == 1 ? "" : "s",
            (double)census.bytes / (census.bytes < 1000000 ? 1e3 : 1e6), census.bytes < 1000000 ? "kB" : "MB",
            directory);
    else
        say("nothing was captured");
}

static int run(struct supervisor *supervisor)
{
    struct options *options = &supervisor->options;
    struct failure failure;
    bool ready = session_create(&supervisor->session, options->output, options->config, &failure) &&
                 plan_make(&supervisor->plan, options, &supervisor->session, &failure);
    if (ready) {
        supervisor->session.start_ns = wall_ns(); /* the probes do not count against the limits */
        control_init(&supervisor->control, &supervisor->session, false);
        job_take_over_signals(&supervisor->job);
        ready = !options->command ||
                job_create(&supervisor->job, options->command, &supervisor->plan, &supervisor->session, &failure);
    }
    if (!ready) {
        say("%s", failure.text);
        return EXIT_FAILURE;
    }
    supervise(supervisor);
    summarise(supervisor);
    return job_exit_status(&supervisor->job);
}

int main(int argc, char **argv)
{
    static struct supervisor supervisor;
    struct failure failure;
    int status = EXIT_SUCCESS;
    job_init(&supervisor.job);
    if (!options_parse(&supervisor.options, argv + (argc > 0), &failure)) {
        say("%s (see npucollect --help)", failure.text);
        status = EXIT_USAGE;
    } else if (supervisor.options.help) {
        options_print_help();
    } else if (supervisor.options.version) {
        puts("npucollect " NPUPROF_VERSION);
    } else {
        status = run(&supervisor);
    }
    session_free(&supervisor.session);
    options_free(&supervisor.options);
    return status;
}
