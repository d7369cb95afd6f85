#include "analyse/engine/scheduler.h"

#include "analyse/engine/analyse_capture.h"
#include "analyse/engine/staging.h"
#include "analyse/model/sort.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define REFRESH_NS 100000000

/* One worker's place, in memory that it shares with the scheduler. */
struct slot {
    pid_t pid; /* 0 while free */
    struct capture_run *run;
    const struct listener *listener;
    unsigned threads;
    size_t memory;
    unsigned permille;
    bool is_writing; /* it holds its output folder */
    struct outcome outcome;
    struct error error;
};

struct scheduler {
    struct memory *memory;
    const struct run_options *options;
    const struct listener *listener;
    struct slot *slots;
    size_t slot_count, running, finished;
    unsigned free_threads;
    size_t free_memory;
    double finished_bytes, total_bytes;
    struct work_cost cost; /* of the workers that have ended, which could all run at once */
    sigset_t awaited, original_mask;
    int stopped_by; /* a signal, or 0 */
};

static void note_progress(void *context, const char *stage, double seconds, double share)
{
    struct slot *slot = context;
    if (stage)
        slot->listener->timed(slot->listener->context, stage, seconds);
    __atomic_store_n(&slot->is_writing, true, __ATOMIC_RELAXED);
    __atomic_store_n(&slot->permille, (unsigned)(share * 1000), __ATOMIC_RELAXED);
}

static void give_up(void *context, const char *cause)
{
    struct slot *slot = context;
    error_set(&slot->error, "%s: %s", slot->run->location->path, cause);
    _exit(EXIT_FAILURE);
}

static void fail(struct scheduler *scheduler, struct capture_run *run, const struct error *error)
{
    run->state = RUN_FAILED;
    run->error = memory_printf(scheduler->memory, "%s", error->text);
}

/* How many like it could start now without spilling. A capture needs about its raw size, in half of its budget. */
static size_t room_for(const struct scheduler *scheduler, const struct capture_run *run)
{
    size_t fitting = MIN(scheduler->free_threads, scheduler->free_memory / (2 * run->raw_bytes + LEAST_MEMORY));
    return scheduler->running ? fitting : MAX(fitting, 1);
}

/* It gets an even part of what is free, among the `peers` that start with it. */
static void start_worker(struct scheduler *scheduler, struct capture_run *run, size_t peers)
{
    struct slot *slot = scheduler->slots;
    while (slot->pid)
        slot++;
    *slot = (struct slot){.run = run,
                          .listener = scheduler->listener,
                          .threads = scheduler->free_threads / (unsigned)peers,
                          .memory = scheduler->free_memory / peers};
    pid_t parent = getpid();
    fflush(NULL);
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != parent)
            _exit(EXIT_FAILURE);
        sigprocmask(SIG_SETMASK, &scheduler->original_mask, NULL);
        struct assignment assignment = {run->location, slot->threads, slot->memory,  give_up,
                                        note_progress, slot,          &slot->outcome};
        exit(analyse_capture(scheduler->options, &assignment, &slot->error) ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    if (pid < 0) {
        error_system(&slot->error, "cannot start a process for %s", run->location->path);
        fail(scheduler, run, &slot->error);
        return;
    }
    slot->pid = pid;
    scheduler->running++;
    scheduler->free_threads -= slot->threads;
    scheduler->free_memory -= slot->memory;
}

/* A worker that ends abruptly cannot take its unfinished files along. */
static void discard_staged(const struct scheduler *scheduler, const struct capture_location *location)
{
    struct staging staging;
    struct error error;
    const char *root = output_root(scheduler->memory, scheduler->options, location);
    if (!is_folder(root))
        return;
    stage_outputs(&staging, scheduler->memory, scheduler->options, location, &error);
    staging_close(&staging);
}

static void finish_worker(struct scheduler *scheduler, struct slot *slot, int status)
{
    struct capture_run *run = slot->run;
    if (WIFSIGNALED(status))
        error_set(&slot->error, "%s: its process was ended by signal %d (%s)", run->location->path, WTERMSIG(status),
                  strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status) && !slot->error.text[0])
        error_set(&slot->error, "%s: its process ended with status %d", run->location->path, WEXITSTATUS(status));
    run->state = slot->outcome.selects_nothing ? RUN_SELECTS_NOTHING : RUN_ANALYSED;
    run->fingerprint = slot->outcome.fingerprint;
    run->kept_files = slot->outcome.kept_files;
    run->kept_folder = memory_printf(scheduler->memory, "%s", slot->outcome.kept_folder);
    if (status)
        fail(scheduler, run, &slot->error);
    if (status && slot->is_writing)
        discard_staged(scheduler, run->location);
    slot->pid = 0;
    scheduler->running--;
    scheduler->finished++;
    scheduler->free_threads += slot->threads;
    scheduler->free_memory += slot->memory;
    scheduler->finished_bytes += (double)run->raw_bytes;
}

/* All but its plan is serial. */
static void add_cost(struct scheduler *scheduler, const struct slot *slot, const struct rusage *usage)
{
    double work = (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) +
                  (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) / 1e6;
    struct work_cost plan = slot->outcome.plan_cost;
    scheduler->cost.work += work;
    scheduler->cost.chain = MAX(scheduler->cost.chain, work - plan.work + plan.chain);
}

static void wait_for_workers(struct scheduler *scheduler)
{
    int arrived = sigtimedwait(&scheduler->awaited, NULL, &(struct timespec){.tv_nsec = REFRESH_NS});
    if (arrived > 0 && arrived != SIGCHLD)
        scheduler->stopped_by = arrived;
    double done = 0;
    for (struct slot *slot = scheduler->slots; slot < scheduler->slots + scheduler->slot_count; slot++) {
        int status;
        struct rusage usage;
        if (slot->pid && scheduler->stopped_by)
            kill(slot->pid, SIGKILL);
        if (slot->pid && wait4(slot->pid, &status, WNOHANG, &usage) == slot->pid) {
            add_cost(scheduler, slot, &usage);
            finish_worker(scheduler, slot, status);
        } else if (slot->pid) {
            done += (double)slot->run->raw_bytes * __atomic_load_n(&slot->permille, __ATOMIC_RELAXED) / 1000;
        }
    }
    scheduler->listener->work_advances(scheduler->listener->context, scheduler->finished,
                                       (done + scheduler->finished_bytes) / MAX(scheduler->total_bytes, 1));
}

static void await_signals(struct scheduler *scheduler)
{
    static const int STOPS[] = {SIGINT, SIGTERM, SIGHUP};
    sigemptyset(&scheduler->awaited);
    sigaddset(&scheduler->awaited, SIGCHLD);
    /* Whoever started us may have had the signal ignored, which would lose the workers' statuses. */
    signal(SIGCHLD, SIG_DFL);
    for (size_t i = 0; i < COUNT_OF(STOPS); i++) {
        struct sigaction action;
        if (sigaction(STOPS[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&scheduler->awaited, STOPS[i]);
    }
    sigprocmask(SIG_BLOCK, &scheduler->awaited, &scheduler->original_mask);
}

static void stop(const struct scheduler *scheduler, const struct capture_runs *runs)
{
    size_t done = 0;
    for (size_t i = 0; i < runs->count; i++)
        done += runs->items[i].state == RUN_UP_TO_DATE || runs->items[i].state == RUN_ANALYSED;
    const char *text =
        memory_printf(scheduler->memory, "stopped with %zu of %zu captures done; the same command%s does the rest",
                      done, runs->count, scheduler->options->force ? " without --force" : "");
    scheduler->listener->message(scheduler->listener->context, text);
    raise(scheduler->stopped_by);
    sigprocmask(SIG_UNBLOCK, &scheduler->awaited, NULL);
    _exit(EXIT_FAILURE);
}

void schedule_captures(struct memory *memory, const struct run_options *options, const struct capture_runs *runs,
                       const struct listener *listener)
{
    struct scheduler scheduler = {memory, options, listener, .free_threads = options->threads,
                                  .free_memory = options->memory};
    struct sort_item *queue = ALLOCATE(memory, struct sort_item, runs->count);
    size_t pending = 0;
    for (size_t i = 0; i < runs->count; i++) {
        if (runs->items[i].state != RUN_PENDING)
            continue;
        queue[pending++] = (struct sort_item){~runs->items[i].raw_bytes, (row_id)i};
        scheduler.total_bytes += (double)runs->items[i].raw_bytes;
    }
    sort_items(memory, queue, pending);
    scheduler.slot_count = MAX(MIN(pending, options->threads), 1);
    size_t shared_bytes = scheduler.slot_count * sizeof(struct slot);
    scheduler.slots = mmap(NULL, shared_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (scheduler.slots == MAP_FAILED)
        memory_exhausted(memory, "out of memory");

    await_signals(&scheduler);
    listener->work_begins(listener->context, pending);
    for (size_t next = 0; (next < pending && !scheduler.stopped_by) || scheduler.running;) {
        size_t room = next < pending && !scheduler.stopped_by ? room_for(&scheduler, &runs->items[queue[next].row]) : 0;
        if (room) {
            start_worker(&scheduler, &runs->items[queue[next].row], MIN(room, pending - next));
            next++;
        } else {
            wait_for_workers(&scheduler);
        }
    }
    listener->work_ends(listener->context, scheduler.cost);
    if (scheduler.stopped_by)
        stop(&scheduler, runs);
    sigprocmask(SIG_SETMASK, &scheduler.original_mask, NULL);
    munmap(scheduler.slots, shared_bytes);
    memory_free(memory, queue);
}
