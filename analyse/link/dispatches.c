/* Follows each launch back from its CANN call to the operator that caused it. Threads are kept apart. */
#include "analyse/link/op_cursors.h"
#include "analyse/model/passes.h"
#include "analyse/model/steps.h"

void link_op_tree(struct profile *profile)
{
    struct spans spans = op_spans(profile);
    table_resize(&profile->op_node->any, profile->op->count);
    nest_spans(profile->memory, &spans, profile->op_node->parent);
}

void link_enqueue_owners(struct profile *profile)
{
    const struct enqueue_table *enqueues = profile->enqueue;
    struct span_cursor ops = span_cursor_for(profile->memory, op_spans(profile), profile->op_node->parent);
    row_id *order = rows_by_integer(profile->memory, enqueues->start, enqueues->count);
    table_resize(&profile->enqueue_owner->any, enqueues->count);
    for (size_t i = 0; i < enqueues->count; i++) {
        int64_t time = enqueues->start[order[i]];
        profile->enqueue_owner->op[order[i]] = span_cursor_find(&ops, enqueues->thread[order[i]], time, time);
    }
    memory_free(profile->memory, order);
    span_cursor_free(&ops);
}

/* With a task queue, only what a dequeue launched has an operator; without one, the operator calls CANN itself. */
static struct dispatch_row trace_back(const struct profile *profile, struct op_cursors *cursors, uint32_t thread,
                                      int64_t time)
{
    struct dispatch_row row = {NO_ROW, NO_ROW, NO_ROW, NO_ROW, NO_ROW, NO_ROW};
    if (!profile->dequeue->count) {
        row.op = span_cursor_find(&cursors->ops, thread, time, time + 1);
        return row;
    }
    row.dequeue = span_cursor_find(&cursors->dequeues, thread, time, time);
    row.enqueue = row.dequeue == NO_ROW ? NO_ROW : profile->dequeue->enqueue[row.dequeue];
    row.op = row.enqueue == NO_ROW ? NO_ROW : profile->enqueue_owner->op[row.enqueue];
    return row;
}

/* If only threads without operators launch work, they are the task queue's, and its marks are lost. */
static bool lacks_queue_marks(const struct profile *profile)
{
    if (!profile->facts->lacks_queue_file || !profile->op->count)
        return false;
    struct key_map op_threads = {.memory = profile->memory};
    for (row_id op = 0; op < profile->op->count; op++)
        *key_map_at(&op_threads, profile->op->thread[op]) = 0;
    bool is_shared = false;
    for (row_id row = 0; !is_shared && row < profile->dispatch->count; row++)
        is_shared = key_map_get(&op_threads, profile->call->thread[profile->dispatch->call[row]]) != KEY_ABSENT;
    key_map_free(&op_threads);
    return profile->dispatch->count && !is_shared;
}

static void find_launching_steps(struct profile *profile)
{
    struct dispatch_table *dispatches = profile->dispatch;
    struct step_finder steps = host_step_finder(profile);
    for (row_id row = 0; row < dispatches->count; row++) {
        row_id call = dispatches->call[row], step = step_at(&steps, profile->call->start[call]);
        if (step != NO_ROW && profile->step->thread[step] == profile->call->thread[call])
            dispatches->step[row] = step;
    }
    step_finder_free(&steps);
}

void link_dispatches(struct profile *profile)
{
    const struct call_table *calls = profile->call;
    const struct launch_work_table *works = profile->launch_work;
    struct op_cursors cursors = op_cursors_for(profile);
    table_reserve(&profile->dispatch->any, works->count);
    for (row_id call = 0, work_row = 0; call < calls->count; call++) {
        while (work_row < works->count && works->call[work_row] < call)
            work_row++;
        bool has_work = work_row < works->count && works->call[work_row] == call;
        if (!has_work && !(calls->in_session[call] && profile->api->roles[calls->api[call]] & API_LAUNCH))
            continue;
        struct dispatch_row row = trace_back(profile, &cursors, calls->thread[call], calls->start[call]);
        row.call = call;
        row.work = has_work ? work_row : NO_ROW;
        dispatch_add(profile->dispatch, row);
    }
    if (has_steps_without_ops(profile))
        find_launching_steps(profile);
    problems_raise(profile->problem_log, PROBLEM_missing_framework_file, lacks_queue_marks(profile),
                   "FRAMEWORK/torch.op_mark");
    op_cursors_free(profile, &cursors);
}

void link_marker_owners(struct profile *profile)
{
    const struct marker_table *markers = profile->marker;
    if (!markers->count || !profile->dequeue->count)
        return;
    struct op_cursors cursors = op_cursors_for(profile);
    for (row_id marker = 0; marker < markers->count; marker++) {
        struct dispatch_row way = trace_back(profile, &cursors, markers->thread[marker], markers->start[marker]);
        /* A range outlasts the dequeue that opened it, and the vendor links only what lies inside one. */
        row_id op =
            way.dequeue != NO_ROW && markers->end[marker] < profile->dequeue->end[way.dequeue] ? way.op : NO_ROW;
        if (op != NO_ROW && !markers->is_legacy[marker] &&
            starts_with(text_of(profile, profile->op->name[op]), "mstx_"))
            marker_owner_add(profile->marker_owner, (struct marker_owner_row){op, markers->connection[marker]});
    }
    op_cursors_free(profile, &cursors);
}
