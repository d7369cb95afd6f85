/*
 * One lock guards the graph and the open loops, and is released around all real work. Chunks are taken in order and
 * produced at the same time, each into its thread's buffer; a thread then waits for its turn to consume. So the result
 * is the same for any number of threads, and no more chunks are held than there are threads.
 *
 * With two threads, A takes chunk 0 and B chunk 1. If B is done first, it waits until A has consumed chunk 0, and then
 * consumes chunk 1 while A produces chunk 2.
 */
#include "analyse/base/workers.h"

#include "analyse/base/stopwatch.h"

#include <pthread.h>

#define STACK_BYTES MIB

struct open_loop {
    struct open_loop *next;
    const struct chunk_loop *loop;
    chunk_sequel *sequel;
    size_t taken, consumed, finished;
    uint64_t bytes; /* of the consumed chunks */
    bool is_timed, failed;
    double work, consuming, longest_rest; /* CPU seconds: of all chunks, of their turns, and the most outside a turn */
};

struct team {
    const struct work_graph *graph;
    pthread_mutex_t lock; /* for what follows, and the open loops */
    pthread_cond_t work_changed, chunk_finished;
    bool started[MOST_WORK_ITEMS];
    struct work_set finished;
    size_t running, waiting;
    struct open_loop *loops;
    bool failed;
};

struct worker {
    struct team *team;
    pthread_t thread;
    struct buffer buffer;
    bool is_timed;
    double item_started;    /* on the thread's CPU clock */
    struct work_cost loops; /* what the item's loops cost, less the time that this thread spent in them */
};

static double cpu_seconds(bool is_timed)
{
    return is_timed ? seconds_on(CLOCK_THREAD_CPUTIME_ID) : 0;
}

void worker_start_timing(struct worker *worker)
{
    worker->is_timed = true;
    worker->item_started = cpu_seconds(true);
    worker->loops = (struct work_cost){0};
}

struct work_cost worker_cost(const struct worker *worker)
{
    double own = cpu_seconds(worker->is_timed) - worker->item_started;
    return (struct work_cost){own + worker->loops.work, own + worker->loops.chain};
}

static bool is_ready(const struct team *team, size_t item)
{
    for (size_t i = 0; i < COUNT_OF(team->finished.words); i++)
        if (team->graph->after[item].words[i] & ~team->finished.words[i])
            return false;
    return true;
}

/* This and the next three functions are called with the lock held, and release it while they work. */
static bool run_item(struct worker *worker)
{
    struct team *team = worker->team;
    size_t item = 0;
    while (item < team->graph->count && (team->started[item] || !is_ready(team, item)))
        item++;
    if (item == team->graph->count || team->failed)
        return false;
    team->started[item] = true;
    team->waiting--;
    team->running++;
    pthread_mutex_unlock(&team->lock);
    bool succeeded = team->graph->run(team->graph->context, item, worker);
    pthread_mutex_lock(&team->lock);
    team->running--;
    team->failed |= !succeeded;
    work_set_add(&team->finished, item);
    pthread_cond_broadcast(&team->work_changed);
    return true;
}

/* Returns the bytes of the chunks before this one. */
static uint64_t consume_in_turn(struct worker *worker, struct open_loop *open, size_t chunk, double *seconds)
{
    struct team *team = worker->team;
    while (open->consumed != chunk)
        pthread_cond_wait(&team->chunk_finished, &team->lock);
    if (!open->failed) {
        pthread_mutex_unlock(&team->lock);
        double started = cpu_seconds(open->is_timed);
        bool consumed = open->loop->consume(open->loop->context, &worker->buffer);
        *seconds = cpu_seconds(open->is_timed) - started;
        pthread_mutex_lock(&team->lock);
        open->failed = !consumed;
    }
    open->consumed++;
    open->bytes += worker->buffer.length;
    pthread_cond_broadcast(&team->chunk_finished);
    return open->bytes - worker->buffer.length;
}

static bool run_chunk(struct worker *worker, struct open_loop *open)
{
    struct team *team = worker->team;
    const struct chunk_loop *loop = open->loop;
    if (open->taken == loop->count || open->failed)
        return false;
    size_t chunk = open->taken++;
    pthread_mutex_unlock(&team->lock);
    double started = cpu_seconds(open->is_timed), consuming = 0;
    worker->buffer.length = 0;
    loop->produce(loop->context, chunk, &worker->buffer);
    pthread_mutex_lock(&team->lock);
    uint64_t offset = loop->consume ? consume_in_turn(worker, open, chunk, &consuming) : 0;
    if (open->sequel && !open->failed) {
        pthread_mutex_unlock(&team->lock);
        open->sequel(loop->context, &worker->buffer, offset);
        pthread_mutex_lock(&team->lock);
    }
    double work = cpu_seconds(open->is_timed) - started;
    open->work += work;
    open->consuming += consuming;
    open->longest_rest = MAX(open->longest_rest, work - consuming);
    if (++open->finished == open->taken)
        pthread_cond_broadcast(&team->chunk_finished);
    return true;
}

static bool help(struct worker *worker)
{
    for (struct open_loop *open = worker->team->loops; open; open = open->next)
        if (run_chunk(worker, open))
            return true;
    return false;
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct team *team = worker->team;
    pthread_mutex_lock(&team->lock);
    while (team->running || (team->waiting && !team->failed))
        if (!run_item(worker) && !help(worker))
            pthread_cond_wait(&team->work_changed, &team->lock);
    pthread_mutex_unlock(&team->lock);
    buffer_free(&worker->buffer);
    return NULL;
}

bool workers_run(struct memory *memory, unsigned threads, const struct work_graph *graph)
{
    struct team team = {.graph = graph,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .work_changed = PTHREAD_COND_INITIALIZER,
                        .chunk_finished = PTHREAD_COND_INITIALIZER,
                        .waiting = graph->count};
    threads = MAX(threads, 1);
    struct worker *workers = ALLOCATE(memory, struct worker, threads);
    for (unsigned i = 0; i < threads; i++)
        workers[i] = (struct worker){.team = &team, .buffer = {.memory = memory}};

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    /* Threads that cannot be had only cost time. */
    unsigned started = 1;
    while (started < threads && pthread_create(&workers[started].thread, &attributes, work, &workers[started]) == 0)
        started++;
    pthread_attr_destroy(&attributes);

    work(&workers[0]);
    for (unsigned i = 1; i < started; i++)
        pthread_join(workers[i].thread, NULL);
    memory_free(memory, workers);
    return !team.failed;
}

static bool loop_alone(struct memory *memory, const struct chunk_loop *loop, chunk_sequel *sequel)
{
    struct buffer buffer = {.memory = memory};
    bool succeeded = true;
    for (uint64_t chunk = 0, offset = 0; succeeded && chunk < loop->count; chunk++, offset += buffer.length) {
        buffer.length = 0;
        loop->produce(loop->context, chunk, &buffer);
        succeeded = !loop->consume || loop->consume(loop->context, &buffer);
        if (succeeded && sequel)
            sequel(loop->context, &buffer, offset);
    }
    buffer_free(&buffer);
    return succeeded;
}

bool workers_loop(struct worker *worker, struct memory *memory, const struct chunk_loop *loop)
{
    return workers_loop_with_sequel(worker, memory, loop, NULL);
}

bool workers_loop_with_sequel(struct worker *worker, struct memory *memory, const struct chunk_loop *loop,
                              chunk_sequel *sequel)
{
    if (!worker)
        return loop_alone(memory, loop, sequel);
    struct team *team = worker->team;
    double started = cpu_seconds(worker->is_timed);
    pthread_mutex_lock(&team->lock);
    struct open_loop open = {.next = team->loops, .loop = loop, .sequel = sequel, .is_timed = worker->is_timed};
    team->loops = &open;
    if (loop->count > 1)
        pthread_cond_broadcast(&team->work_changed);
    while (run_chunk(worker, &open))
        continue;
    while (open.finished != open.taken)
        pthread_cond_wait(&team->chunk_finished, &team->lock);
    struct open_loop **link = &team->loops;
    while (*link != &open)
        link = &(*link)->next;
    *link = open.next;
    pthread_mutex_unlock(&team->lock);
    double own = cpu_seconds(worker->is_timed) - started;
    worker->loops.work += open.work - own;
    worker->loops.chain += open.consuming + open.longest_rest - own;
    return !open.failed;
}
