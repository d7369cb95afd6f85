#include "analyse/engine/plan.h"

#include "analyse/base/stopwatch.h"

#include <assert.h>
#include <pthread.h>

#define NO_JOB SIZE_MAX

/* A pass, or one step of an output. */
struct job {
    const struct pass *pass;
    struct export *export;
    size_t step;
    bool is_last_step;
    struct table_set reads, writes;
};

struct plan {
    const struct plan_request *request;
    struct profile *profile;
    const struct pass *producers[TABLE_COUNT];
    size_t producing_jobs[TABLE_COUNT];
    struct job jobs[MOST_JOBS];
    struct job_set after[MOST_JOBS];
    size_t count;
    pthread_mutex_t lock; /* for what follows */
    size_t users[TABLE_COUNT], finished;
    struct error *error;
    bool has_failed;
};

static void find_producers(struct plan *plan)
{
    for (size_t table = 0; table < TABLE_COUNT; table++)
        plan->producing_jobs[table] = NO_JOB;
    for (const struct pass *pass = PASSES; pass < PASSES + PASS_COUNT; pass++) {
        struct table_set writes = {0};
        if (condition_holds(pass->only, plan->profile->facts->traits))
            table_set_add(&writes, pass->writes);
        for (size_t table = 0; table < TABLE_COUNT; table++) {
            assert(!writes.has[table] || !plan->producers[table]);
            plan->producers[table] = writes.has[table] ? pass : plan->producers[table];
        }
    }
}

static size_t add_job(struct plan *plan, const struct job *job);

static size_t job_producing(struct plan *plan, size_t table)
{
    const struct pass *pass = plan->producers[table];
    if (pass && plan->producing_jobs[table] == NO_JOB) {
        struct job job = {.pass = pass};
        table_set_add(&job.reads, pass->reads);
        table_set_add(&job.writes, pass->writes);
        add_job(plan, &job);
    }
    return plan->producing_jobs[table];
}

/* The producers of what it reads are added before it, so the order of the jobs is also their priority. */
static size_t add_job(struct plan *plan, const struct job *job)
{
    struct job_set after = {0};
    for (size_t table = 0; table < TABLE_COUNT; table++)
        if (job->reads.has[table] && job_producing(plan, table) != NO_JOB)
            job_set_add(&after, plan->producing_jobs[table]);
    assert(plan->count < MOST_JOBS);
    size_t number = plan->count++;
    plan->jobs[number] = *job;
    plan->after[number] = after;
    for (size_t table = 0; table < TABLE_COUNT; table++) {
        plan->users[table] += job->reads.has[table] || job->writes.has[table];
        if (job->writes.has[table])
            plan->producing_jobs[table] = number;
    }
    return number;
}

static void add_export(struct plan *plan, struct export *export)
{
    const struct output *output = export->output;
    size_t steps = output->writer->step_count(output), previous = NO_JOB;
    for (size_t step = 0; step < steps; step++) {
        struct job job = {.export = export, .step = step, .is_last_step = step + 1 == steps};
        output->writer->declare(output, step, plan->profile->facts->traits, &job.reads);
        size_t number = add_job(plan, &job);
        if (previous != NO_JOB)
            job_set_add(&plan->after[number], previous);
        for (size_t earlier = 0; output->after_all_passes && earlier < number; earlier++)
            if (plan->jobs[earlier].pass)
                job_set_add(&plan->after[number], earlier);
        previous = number;
    }
}

static void add_jobs(struct plan *plan)
{
    const struct plan_request *request = plan->request;
    for (size_t i = 0; i < request->export_count; i++)
        if (!request->exports[i].output->after_all_passes)
            add_export(plan, &request->exports[i]);
    struct table_set kept = {0};
    table_set_add(&kept, request->kept_tables);
    for (size_t table = 0; table < TABLE_COUNT; table++) {
        plan->users[table] += kept.has[table];
        if (kept.has[table])
            job_producing(plan, table);
    }
    for (size_t i = 0; i < request->export_count; i++)
        if (request->exports[i].output->after_all_passes)
            add_export(plan, &request->exports[i]);
}

static bool finish_export(struct export *export, const struct profile *profile, struct error *error)
{
    export->profile = profile;
    if (export->output->writer->release)
        export->output->writer->release(export);
    export->state = NULL;
    export->profile = NULL;
    return sink_close(&export->sink, error);
}

static bool do_job(const struct plan *plan, const struct job *job, struct profile *seen, struct error *error)
{
    if (job->pass && job->pass->decode)
        job->pass->decode(plan->request->capture, seen);
    else if (job->pass)
        job->pass->derive(seen);
    if (job->pass)
        return true;
    job->export->profile = seen;
    return job->export->output->writer->write(job->export, job->step, error) &&
           (!job->is_last_step || finish_export(job->export, seen, error));
}

static bool run_job(void *context, size_t number, struct worker *worker)
{
    struct plan *plan = context;
    const struct job *job = &plan->jobs[number];
    double started = seconds_now();
    struct profile seen = *plan->profile;
    seen.worker = worker;
    for (size_t table = 0; table < TABLE_COUNT; table++)
        if (!job->reads.has[table] && !job->writes.has[table])
            seen.tables[table] = NULL;
    struct error error;
    bool succeeded = do_job(plan, job, &seen, &error);
    for (size_t table = 0; table < TABLE_COUNT; table++)
        if (job->writes.has[table])
            table_trim(seen.tables[table]);

    struct table_set unused = {0};
    pthread_mutex_lock(&plan->lock);
    for (size_t table = 0; table < TABLE_COUNT; table++)
        unused.has[table] = seen.tables[table] && !--plan->users[table];
    if (!succeeded && !plan->has_failed)
        *plan->error = error;
    plan->has_failed |= !succeeded;
    double share = (double)++plan->finished / (double)plan->count;
    pthread_mutex_unlock(&plan->lock);
    for (size_t table = 0; table < TABLE_COUNT; table++)
        if (unused.has[table])
            table_clear(seen.tables[table]);
    if (plan->request->job_done)
        plan->request->job_done(plan->request->context, job->pass ? job->pass->name : job->export->output->key,
                                seconds_now() - started, share);
    return succeeded;
}

/* These only say again what another kind says. */
#define REPEATING_KINDS "compact.task_track_v2 compact.capture_stream_info_v2"

static void note_unread_kinds(const struct capture *capture)
{
    for (size_t i = 0; i < capture->stream_count; i++) {
        const struct raw_stream *stream = &capture->streams[i];
        bool is_read = !capture_bytes_of(capture, stream->kind) || list_holds(REPEATING_KINDS, ' ', stream->kind);
        for (size_t pass = 0; !is_read && pass < PASS_COUNT; pass++)
            is_read = list_holds(PASSES[pass].raw_kinds, ' ', stream->kind);
        if (!is_read)
            diagnostics_raise(capture->diagnostics, PROBLEM_unread_kind, stream->slice_count, stream->slices[0].path);
    }
}

bool plan_run(const struct plan_request *request, struct profile *profile, struct error *error)
{
    const struct capture *capture = request->capture;
    struct memory *memory = capture->memory;
    *profile = (struct profile){memory, strings_create(memory), &capture->facts, capture->diagnostics,
                                .raw_bytes = capture->raw_bytes};
    for (size_t table = 0; table < TABLE_COUNT; table++)
        profile->tables[table] = table_create(memory, &TABLE_SCHEMAS[table]);
    note_unread_kinds(capture);

    struct plan *plan = ALLOCATE(memory, struct plan, 1);
    plan->request = request;
    plan->profile = profile;
    plan->error = error;
    pthread_mutex_init(&plan->lock, NULL);
    find_producers(plan);
    add_jobs(plan);
    bool succeeded =
        workers_run(memory, request->threads, &(struct job_graph){plan->count, plan->after, run_job, plan});
    for (size_t i = 0; !succeeded && i < request->export_count; i++)
        finish_export(&request->exports[i], profile, &(struct error){{0}});
    memory_free(memory, plan);
    return succeeded;
}

void profile_free(struct profile *profile)
{
    for (size_t table = 0; table < TABLE_COUNT; table++)
        table_destroy(profile->tables[table]);
    strings_destroy(profile->strings);
}
