#include "collect/supervisor/host_capture.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/common/files.h"
#include "collect/common/host.h"
#include "collect/common/outcome.h"
#include "collect/supervisor/census.h"
#include "collect/supervisor/subprocess.h"

#define READY_TIMEOUT_MS 15000

static void note_stop(struct source_run *run, const char *reason)
{
    say("warning: --%s has stopped: %s", run->source->name, reason);
    failure_set(&run->stopped, "%s", reason);
}

static _Noreturn void run_sampler(const struct host_capture *capture, struct source_run *run, size_t index,
                                  int ready_fd)
{
    if (!run->source->holds_job_back && ready_fd >= 0)
        close(ready_fd);
    struct sampling sampling = {.options = capture->options,
                                .settings = &capture->settings,
                                .session = capture->control->session,
                                .parent = capture->folder.parent,
                                .folder = capture->folder.path,
                                .tally = &run->tally,
                                .index = index,
                                .job = capture->job,
                                .ready_fd = ready_fd};
    struct failure failure;
    bool done = run->source->sample(&sampling, &failure);
    if (!done)
        note_stop(run, failure.text);
    exit(done ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void end_run(struct source_run *run)
{
    const char *name = run->source->name;
    const char *unit = run->source->unit ? run->source->unit : "reading";
    const struct stream_tally *tally = &run->tally;
    uint64_t stored = tally->stored;
    if (run->stopped.text[0])
        outcome_write(run->folder, name, OUTCOME_FAILED, "%s", run->stopped.text);
    else if (stored)
        outcome_write(run->folder, name, OUTCOME_CAPTURED, "%" PRIu64 " %s%s%s%s", stored, unit, PLURAL(stored),
                      tally->has_reason ? ", and some missing: " : "", tally->reason.text);
    else if (tally->has_reason)
        outcome_write(run->folder, name, OUTCOME_FAILED, "%s", tally->reason.text);
    else
        outcome_write(run->folder, name, OUTCOME_EMPTY, "the capture ended before its first %s", unit);
    munmap(run, sizeof(*run));
}

static void start_source(struct host_capture *capture, enum source_id id, int ready_fd)
{
    const struct source *source = host_sources[id];
    struct source_run *run = mmap(NULL, sizeof(*run), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (run == MAP_FAILED) {
        say("warning: cannot start --%s: %s", source->name, strerror(errno));
        return;
    }
    run->source = source;
    memcpy(run->folder, capture->folder.path, sizeof(run->folder));
    folder_list(&capture->folder, "sources", json_string(source->name));
    for (size_t index = 0; index < capture->plan->samplers[id]; index++, run->samplers++) {
        errno = EAGAIN;
        pid_t pid = capture->sampler_count < MAX_SAMPLERS ? fork_helper(SIGTERM) : -1;
        if (pid == 0)
            run_sampler(capture, run, index, ready_fd);
        if (pid < 0) {
            note_stop(run, strerror(errno));
            break;
        }
        capture->samplers[capture->sampler_count++] = (struct sampler_process){run, pid, 0};
    }
    if (!run->samplers)
        end_run(run);
}

static void start_sources(struct host_capture *capture, bool of_whole_host, int ready_fd)
{
    for (size_t id = 0; id < HOST_SOURCE_COUNT; id++)
        if (plan_samples(capture->plan, id, &capture->settings) && host_sources[id]->of_whole_host == of_whole_host)
            start_source(capture, id, ready_fd);
    folder_save(&capture->folder);
}

static void take_host(struct host_capture *capture)
{
    if (!capture->awaits_lock || (capture->lock = host_lock_take(capture->folder.parent, "host")) < 0)
        return;
    capture->awaits_lock = false;
    start_sources(capture, true, -1);
}

void host_capture_open(struct host_capture *capture)
{
    capture->open = true;
    capture->lock = -1;
    capture->awaits_lock = false;
    capture->settings = capture->control->settings;
    folder_begin(&capture->folder, capture->control, true, capture->cycles++);
    struct failure failure;
    if (!folder_create(&capture->folder, capture->control->session->metadata, &failure)) {
        say("warning: %s; the host is not sampled", failure.text);
        return;
    }
    for (size_t id = 0; id < HOST_SOURCE_COUNT; id++)
        capture->awaits_lock |= plan_samples(capture->plan, id, &capture->settings) && host_sources[id]->of_whole_host;
    take_host(capture);
    if (capture->awaits_lock && !capture->options->quiet)
        say("another npucollect samples this host into %s", capture->folder.parent);

    int ready[2];
    if (pipe2(ready, O_CLOEXEC) != 0)
        return;
    start_sources(capture, false, ready[1]);
    close(ready[1]);
    poll(&(struct pollfd){ready[0], POLLIN, 0}, 1, READY_TIMEOUT_MS);
    close(ready[0]);
}

static bool has_process_capture(const struct host_capture *capture)
{
    const struct control *control = capture->control;
    struct census census =
        census_take(control->session, capture->folder.parent, control->opened_ns - 2 * CONTROL_PERIOD_NS);
    census_free(&census);
    return census.process_captures > 0;
}

void host_capture_close(struct host_capture *capture, const char *reason)
{
    for (struct sampler_process *sampler = capture->samplers; sampler < capture->samplers + capture->sampler_count;
         sampler++) {
        if (!sampler->deadline_ns) {
            kill(sampler->pid, SIGTERM);
            sampler->deadline_ns = steady_ns() + sampler->run->source->stop_seconds * SECOND_NS;
        }
    }
    host_lock_release(capture->lock);
    bool sampled_by_another = capture->awaits_lock;
    capture->open = capture->awaits_lock = false;

    /* With no samples, the folder is only worth keeping as the one trace of this capture. */
    if (json_array_size(json_object_get(capture->folder.manifest, "sources")) == 0 &&
        (sampled_by_another || has_process_capture(capture)))
        folder_discard(&capture->folder);
    else
        folder_end(&capture->folder, reason);
}

static bool is_gone(const struct sampler_process *sampler)
{
    int status = 0;
    if (waitpid(sampler->pid, &status, WNOHANG) != 0) {
        if (WIFSIGNALED(status))
            note_stop(sampler->run, WTERMSIG(status) == SIGALRM ? "no answer in time" : strsignal(WTERMSIG(status)));
        return true;
    }
    if (!sampler->deadline_ns || steady_ns() < sampler->deadline_ns)
        return false;
    note_stop(sampler->run, "it did not stop in time and was killed");
    kill(-sampler->pid, SIGKILL);
    return true;
}

static void forget_sampler(struct host_capture *capture, size_t index)
{
    struct source_run *run = capture->samplers[index].run;
    capture->samplers[index] = capture->samplers[--capture->sampler_count];
    if (--run->samplers == 0)
        end_run(run);
}

void host_capture_tend(struct host_capture *capture)
{
    for (size_t i = 0; i < capture->sampler_count;)
        if (is_gone(&capture->samplers[i]))
            forget_sampler(capture, i);
        else
            i++;
    take_host(capture);
}

void host_capture_abandon(struct host_capture *capture)
{
    while (capture->sampler_count) {
        kill(-capture->samplers[0].pid, SIGKILL);
        failure_set(&capture->samplers[0].run->stopped, "it was interrupted before it had finished its files");
        forget_sampler(capture, 0);
    }
}
