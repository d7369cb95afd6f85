#include "analyse/engine/plan.h"

#include "analyse/base/stopwatch.h"

#include <assert.h>
#include <pthread.h>
#include <stdio.h>

#define NO_ITEM SIZE_MAX

/* A pass, or one step of an output. */
struct work_item {
    const struct pass *pass;
    struct export *export;
    size_t step;
    bool is_last_step, is_aside;
    struct table_set reads, writes; /* once it is added, the first includes the second */
    struct work_cost cost;
};

/*
 * Of the items that are ready, a thread takes the most urgent, and of those the one that was added first. Tables die
 * sooner when what reads them goes before what makes more.
 */
enum urgency { URGENCY_OUTPUT, URGENCY_DERIVATION, URGENCY_DECODING, URGENCY_COUNT };

struct plan {
    const struct plan_request *request;
    struct profile *profile;
    const struct pass *producers[TABLE_COUNT];
    size_t producing_items[TABLE_COUNT];
    struct work_item items[MOST_WORK_ITEMS];
    struct work_set after[MOST_WORK_ITEMS];
    size_t count;
    /* The same by urgency, as the workers see them. */
    size_t queue[MOST_WORK_ITEMS];
    struct work_set queued_after[MOST_WORK_ITEMS];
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
        for (size_t table = 0; (table = table_set_next(&writes, table)) < TABLE_COUNT; table++) {
            assert(!plan->producers[table]);
            plan->producers[table] = pass;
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

/* The producers of what it reads are added before it. */
static size_t add_item(struct plan *plan, const struct work_item *item)
{
    struct work_set after = {0};
    for (size_t table = 0; (table = table_set_next(&item->reads, table)) < TABLE_COUNT; table++)
        if (item_producing(plan, table) != NO_ITEM)
            work_set_add(&after, plan->producing_items[table]);
    assert(plan->count < MOST_WORK_ITEMS);
    size_t number = plan->count++;
    plan->items[number] = *item;
    plan->after[number] = after;
    struct table_set *uses = &plan->items[number].reads;
    for (size_t table = 0; (table = table_set_next(&item->writes, table)) < TABLE_COUNT; table++) {
        plan->producing_items[table] = number;
        uses->has[table] = true;
    }
    for (size_t table = 0; (table = table_set_next(uses, table)) < TABLE_COUNT; table++)
        plan->users[table]++;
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

static enum urgency urgency_of(const struct work_item *item)
{
    return !item->pass ? URGENCY_OUTPUT : item->pass->decode ? URGENCY_DECODING : URGENCY_DERIVATION;
}

static void queue_items(struct plan *plan)
{
    size_t places[MOST_WORK_ITEMS], queued = 0;
    for (enum urgency urgency = 0; urgency < URGENCY_COUNT; urgency++)
        for (size_t item = 0; item < plan->count; item++)
            if (urgency_of(&plan->items[item]) == urgency)
                plan->queue[places[item] = queued++] = item;
    for (size_t place = 0; place < queued; place++) {
        const struct work_set *after = &plan->after[plan->queue[place]];
        for (size_t earlier = 0; (earlier = work_set_next(after, earlier)) < MOST_WORK_ITEMS; earlier++)
            work_set_add(&plan->queued_after[place], places[earlier]);
    }
}

static const char *name_of(const struct work_item *item)
{
    return item->pass ? item->pass->name : item->export->output->key;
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

static bool run_item(void *context, size_t place, struct worker *worker)
{
    struct plan *plan = context;
    struct work_item *item = &plan->items[plan->queue[place]];
    if (plan->request->cost)
        worker_start_timing(worker);
    struct profile seen = *plan->profile;
    seen.worker = worker;
    memset(seen.tables, 0, sizeof seen.tables);
    for (size_t table = 0; (table = table_set_next(&item->reads, table)) < TABLE_COUNT; table++)
        seen.tables[table] = plan->profile->tables[table];
    struct error error;
    bool succeeded = do_item(plan, item, &seen, &error);
    for (size_t table = 0; (table = table_set_next(&item->writes, table)) < TABLE_COUNT; table++)
        table_trim(seen.tables[table]);

    struct table_set unused = {0};
    pthread_mutex_lock(&plan->lock);
    for (size_t table = 0; (table = table_set_next(&item->reads, table)) < TABLE_COUNT; table++)
        unused.has[table] = !--plan->users[table];
    if (!succeeded && !plan->has_failed)
        *plan->error = error;
    plan->has_failed |= !succeeded;
    double share = (double)++plan->finished / (double)plan->count;
    pthread_mutex_unlock(&plan->lock);
    for (size_t table = 0; (table = table_set_next(&unused, table)) < TABLE_COUNT; table++)
        table_clear(seen.tables[table]);
    item->cost = worker_cost(worker);
    if (plan->request->item_done)
        plan->request->item_done(plan->request->context, name_of(item), item->cost.work, share);
    return succeeded;
}

/* Items wait only for earlier ones, so going backwards gives each the longest chain that starts with it. */
static void report_cost(const struct plan *plan, double work)
{
    const struct plan_request *request = plan->request;
    double behind[MOST_WORK_ITEMS] = {0};
    size_t next[MOST_WORK_ITEMS] = {0}, first = 0;
    *request->cost = (struct work_cost){work, 0};
    for (size_t item = plan->count; item--;) {
        double chain = plan->items[item].cost.chain + behind[item];
        for (size_t earlier = 0; (earlier = work_set_next(&plan->after[item], earlier)) < MOST_WORK_ITEMS; earlier++) {
            next[earlier] = chain > behind[earlier] ? item : next[earlier];
            behind[earlier] = MAX(behind[earlier], chain);
        }
        first = chain > request->cost->chain ? item : first;
        request->cost->chain = MAX(request->cost->chain, chain);
    }
    for (size_t item = first; request->item_done && item < plan->count; item = next[item] ? next[item] : NO_ITEM) {
        char name[80];
        snprintf(name, sizeof name, "chain.%s", name_of(&plan->items[item]));
        request->item_done(request->context, name, plan->items[item].cost.chain, 1);
    }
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
    queue_items(plan);
    double started = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    bool succeeded =
        workers_run(memory, request->threads, &(struct work_graph){plan->count, plan->queued_after, run_item, plan});
    if (succeeded && request->cost)
        report_cost(plan, seconds_on(CLOCK_PROCESS_CPUTIME_ID) - started);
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
