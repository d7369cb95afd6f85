#include "analyse/cli/scheduler.h"

#include "analyse/cli/arguments.h"
#include "analyse/cli/progress.h"
#include "analyse/cli/staging.h"
#include "analyse/model/sort.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define REFRESH_NS 100000000

/* One worker's place, in memory that it shares with the scheduler. */
struct slot {
    pid_t pid; /* 0 while free */
    struct capture_job *job;
    unsigned permille;
    struct error error;
};

struct scheduler {
    struct memory *memory;
    const struct settings *settings;
    struct slot *slots;
    size_t slot_count, running, finished;
    double finished_bytes, total_bytes;
    sigset_t original_mask;
};

static void note_progress(void *context, double share)
{
    __atomic_store_n(&((struct slot *)context)->permille, (unsigned)(share * 1000), __ATOMIC_RELAXED);
}

static void give_up(void *context, const char *cause)
{
    struct slot *slot = context;
    error_set(&slot->error, "%s: %s", slot->job->site->path, cause);
    _exit(EXIT_FAILED);
}

static void fail(struct scheduler *scheduler, struct capture_job *job, const struct error *error)
{
    job->state = JOB_FAILED;
    job->error = memory_printf(scheduler->memory, "%s", error->text);
}

static void start_worker(struct scheduler *scheduler, struct capture_job *job)
{
    const struct settings *settings = scheduler->settings;
    struct slot *slot = scheduler->slots;
    while (slot->pid)
        slot++;
    *slot = (struct slot){.job = job};
    fflush(NULL);
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sigprocmask(SIG_SETMASK, &scheduler->original_mask, NULL);
        struct assignment assignment = {job->site,
                                        MAX(settings->jobs / (unsigned)scheduler->slot_count, 1),
                                        settings->memory / scheduler->slot_count,
                                        give_up,
                                        note_progress,
                                        slot};
        exit(analyse_capture(settings, &assignment, &slot->error) ? EXIT_COMPLETE : EXIT_FAILED);
    }
    if (pid < 0) {
        error_system(&slot->error, "cannot start a process for %s", job->site->path);
        fail(scheduler, job, &slot->error);
        return;
    }
    slot->pid = pid;
    scheduler->running++;
}

/* A worker that ends abruptly cannot take its unfinished files along. */
static void discard_staged(const struct scheduler *scheduler, const struct site *site)
{
    struct staging staging;
    struct error error;
    const char *root = output_root(scheduler->memory, scheduler->settings, site);
    if (!is_folder(root))
        return;
    staging_open(&staging, scheduler->memory, root, site->is_bare, false, &error);
    staging_close(&staging);
}

static void finish_worker(struct scheduler *scheduler, struct slot *slot, int status)
{
    struct capture_job *job = slot->job;
    if (WIFSIGNALED(status))
        error_set(&slot->error, "%s: its process was ended by signal %d (%s)", job->site->path, WTERMSIG(status),
                  strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status) && !slot->error.text[0])
        error_set(&slot->error, "%s: its process ended with status %d", job->site->path, WEXITSTATUS(status));
    job->state = JOB_ANALYSED;
    if (status) {
        fail(scheduler, job, &slot->error);
        discard_staged(scheduler, job->site);
    }
    slot->pid = 0;
    scheduler->running--;
    scheduler->finished++;
    scheduler->finished_bytes += (double)job->raw_bytes;
}

static void wait_for_workers(struct scheduler *scheduler, const sigset_t *child_ended, struct progress *progress)
{
    sigtimedwait(child_ended, NULL, &(struct timespec){.tv_nsec = REFRESH_NS});
    double done = 0;
    for (struct slot *slot = scheduler->slots; slot < scheduler->slots + scheduler->slot_count; slot++) {
        int status;
        if (slot->pid && waitpid(slot->pid, &status, WNOHANG) == slot->pid)
            finish_worker(scheduler, slot, status);
        else if (slot->pid)
            done += (double)slot->job->raw_bytes * __atomic_load_n(&slot->permille, __ATOMIC_RELAXED) / 1000;
    }
    progress_update(progress, scheduler->finished, (done + scheduler->finished_bytes) / MAX(scheduler->total_bytes, 1));
}

/* As many at a time as fit without spilling; a capture needs about its raw size, and half of a budget is for that. */
static size_t slots_for(const struct settings *settings, size_t pending, uint64_t largest)
{
    size_t fitting = settings->memory / (2 * largest + LEAST_MEMORY);
    return MAX(MIN(MIN(pending, settings->jobs), fitting), 1);
}

void schedule_captures(struct memory *memory, const struct settings *settings, struct capture_job *jobs, size_t count)
{
    struct scheduler scheduler = {.memory = memory, .settings = settings};
    struct sort_item *queue = ALLOCATE(memory, struct sort_item, count);
    size_t pending = 0;
    for (size_t i = 0; i < count; i++) {
        if (jobs[i].state != JOB_PENDING)
            continue;
        queue[pending++] = (struct sort_item){~jobs[i].raw_bytes, (row_id)i};
        scheduler.total_bytes += (double)jobs[i].raw_bytes;
    }
    sort_items(memory, queue, pending);
    scheduler.slot_count = slots_for(settings, pending, pending ? ~queue->key : 0);
    size_t shared_bytes = scheduler.slot_count * sizeof(struct slot);
    scheduler.slots = mmap(NULL, shared_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (scheduler.slots == MAP_FAILED)
        memory_exhausted(memory, "out of memory");

    sigset_t child_ended;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    /* Whoever started us may have had the signal ignored, which would lose the workers' statuses. */
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &child_ended, &scheduler.original_mask);
    struct progress progress = progress_start(pending, settings->quiet || settings->timings);
    for (size_t next = 0; next < pending || scheduler.running;) {
        if (next < pending && scheduler.running < scheduler.slot_count)
            start_worker(&scheduler, &jobs[queue[next++].row]);
        else
            wait_for_workers(&scheduler, &child_ended, &progress);
    }
    progress_end(&progress);
    sigprocmask(SIG_SETMASK, &scheduler.original_mask, NULL);
    munmap(scheduler.slots, shared_bytes);
    memory_free(memory, queue);
}
