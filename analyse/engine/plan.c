#include "analyse/engine/plan.h"

#include "analyse/base/stopwatch.h"

#include <assert.h>
#include <pthread.h>

#define NO_ITEM SIZE_MAX

/* A pass, or one step of an output. */
struct work_item {
    const struct pass *pass;
    struct export *export;
    size_t step;
    bool is_last_step, is_aside;
    struct table_set reads, writes;
};

struct plan {
    const struct plan_request *request;
    struct profile *profile;
    const struct pass *producers[TABLE_COUNT];
    size_t producing_items[TABLE_COUNT];
    struct work_item items[MOST_WORK_ITEMS];
    struct work_set after[MOST_WORK_ITEMS];
    size_t count;
    pthread_mutex_t lock; /* for what follows */
    size_t users[TABLE_COUNT], finished;
    struct error *error;
    bool has_failed;
};

static void find_producers(struct plan *plan)
{
    for (size_t table = 0; table < TABLE_COUNT; table++)
        plan->producing_items[table] = NO_ITEM;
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

static size_t add_item(struct plan *plan, const struct work_item *item);

static size_t item_producing(struct plan *plan, size_t table)
{
    const struct pass *pass = plan->producers[table];
    if (pass && plan->producing_items[table] == NO_ITEM) {
        struct work_item item = {.pass = pass};
        table_set_add(&item.reads, pass->reads);
        table_set_add(&item.writes, pass->writes);
        add_item(plan, &item);
    }
    return plan->producing_items[table];
}

/* The producers of what it reads are added before it, so the order of the items is also their priority. */
static size_t add_item(struct plan *plan, const struct work_item *item)
{
    struct work_set after = {0};
    for (size_t table = 0; table < TABLE_COUNT; table++)
        if (item->reads.has[table] && item_producing(plan, table) != NO_ITEM)
            work_set_add(&after, plan->producing_items[table]);
    assert(plan->count < MOST_WORK_ITEMS);
    size_t number = plan->count++;
    plan->items[number] = *item;
    plan->after[number] = after;
    for (size_t table = 0; table < TABLE_COUNT; table++) {
        plan->users[table] += item->reads.has[table] || item->writes.has[table];
        if (item->writes.has[table])
            plan->producing_items[table] = number;
    }
    return number;
}

static void add_export(struct plan *plan, struct export *export)
{
    const struct output *output = export->output;
    size_t steps = output->writer->step_count(output), previous = NO_ITEM, first = plan->count;
    for (size_t step = 0; step < steps; step++) {
        struct work_item item = {.export = export, .step = step, .is_last_step = step + 1 == steps};
        output->writer->declare(output, step, plan->profile->facts->traits, &item.reads);
        size_t number = add_item(plan, &item);
        if (previous != NO_ITEM)
            work_set_add(&plan->after[number], previous);
        for (size_t earlier = first; item.is_last_step && earlier < number; earlier++)
            if (plan->items[earlier].is_aside)
                work_set_add(&plan->after[number], earlier);
        item.is_aside = output->writer->write_aside && !item.is_last_step;
        if (item.is_aside)
            work_set_add(&plan->after[add_item(plan, &item)], number);
        for (size_t earlier = 0; output->after_all_passes && earlier < number; earlier++)
            if (plan->items[earlier].pass)
                work_set_add(&plan->after[number], earlier);
        previous = number;
    }
}

static void add_items(struct plan *plan)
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
            item_producing(plan, table);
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

static bool do_item(const struct plan *plan, const struct work_item *item, struct profile *seen, struct error *error)
{
    if (item->pass && item->pass->decode)
        item->pass->decode(plan->request->capture, seen);
    else if (item->pass)
        item->pass->derive(seen);
    if (item->pass)
        return true;
    if (item->is_aside)
        return item->export->output->writer->write_aside(item->export, seen, item->step, error);
    item->export->profile = seen;
    return item->export->output->writer->write(item->export, item->step, error) &&
           (!item->is_last_step || finish_export(item->export, seen, error));
}

static bool run_item(void *context, size_t number, struct worker *worker)
{
    struct plan *plan = context;
    const struct work_item *item = &plan->items[number];
    double started = seconds_now();
    struct profile seen = *plan->profile;
    seen.worker = worker;
    for (size_t table = 0; table < TABLE_COUNT; table++)
        if (!item->reads.has[table] && !item->writes.has[table])
            seen.tables[table] = NULL;
    struct error error;
    bool succeeded = do_item(plan, item, &seen, &error);
    for (size_t table = 0; table < TABLE_COUNT; table++)
        if (item->writes.has[table])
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
    if (plan->request->item_done)
        plan->request->item_done(plan->request->context, item->pass ? item->pass->name : item->export->output->key,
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
            problems_raise(capture->problem_log, PROBLEM_unread_kind, stream->slice_count, stream->slices[0].path);
    }
}

bool plan_run(const struct plan_request *request, struct profile *profile, struct error *error)
{
    const struct capture *capture = request->capture;
    struct memory *memory = capture->memory;
    *profile = (struct profile){memory, strings_create(memory), &capture->facts, capture->problem_log,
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
    add_items(plan);
    bool succeeded =
        workers_run(memory, request->threads, &(struct work_graph){plan->count, plan->after, run_item, plan});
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
