/* PYTORCH_API of the vendor's database: operators, the task queue and Python frames. */
#include "analyse/input/vendor_db/loader.h"
#include "analyse/model/nesting.h"
#include "analyse/model/sort.h"

/* Newer releases add this to the queue's correlation ids. */
#define QUEUE_CONNECTION_BASE ((int64_t)5 << 28)

enum stored_type { DB_OP = 50001, DB_QUEUE = 50002, DB_FRAME = 50003 };
enum { START, END, THREAD, LINKS, NAME, SEQUENCE, FORWARD_THREAD, TYPES, SHAPES, CALL_CHAIN, TYPE };

struct framework_loader {
    struct profile *profile;
    struct loader loader;
    struct key_map stacks, correlations; /* by the ids of call chains and of links */
    struct key_map queue_names;          /* without their prefix */
};

/* The frames of a chain follow each other, the innermost first. */
static void load_stacks(struct framework_loader *state)
{
    struct profile *profile = state->profile;
    struct string_cache known = string_cache_for(profile->strings);
    struct buffer text = {.memory = profile->memory};
    loader_open(&state->loader, "PYTORCH_CALLCHAINS", "id stack");
    for (bool has_row = loader_next(&state->loader); has_row;) {
        int64_t chain = loaded_integer(&state->loader, 0, -1);
        text.length = 0;
        for (const char *separator = ""; has_row && loaded_integer(&state->loader, 0, -1) == chain;
             separator = ";\r\n") {
            buffer_add_text(&text, separator);
            buffer_add_text(&text, text_of(profile, loaded_string(&state->loader, 1)));
            has_row = loader_next(&state->loader);
        }
        *key_map_at(&state->stacks, (uint64_t)chain) = string_cache_add(&known, buffer_text(&text), text.length);
    }
    buffer_free(&text);
    string_cache_free(&known);
}

static void load_correlations(struct framework_loader *state)
{
    loader_open(&state->loader, "CONNECTION_IDS", "id connectionId");
    while (loader_next(&state->loader)) {
        int64_t connection = loaded_integer(&state->loader, 1, 0);
        *key_map_at(&state->correlations, (uint64_t)loaded_integer(&state->loader, 0, -1)) =
            (uint32_t)(connection >= QUEUE_CONNECTION_BASE ? connection - QUEUE_CONNECTION_BASE : connection);
    }
}

static void add_queue_marks(struct framework_loader *state, const struct op_row *span)
{
    struct profile *profile = state->profile;
    const char *text = text_of(profile, span->name);
    string_id *name = key_map_at(&state->queue_names, span->name);
    if (*name == KEY_ABSENT)
        *name = strchr(text, '@') ? intern(profile, strchr(text, '@') + 1) : NO_STRING;
    struct queue_mark_row mark = {
        .time = span->start,
        .correlation = key_map_get(&state->correlations, (uint64_t)loaded_integer(&state->loader, LINKS, -1)),
        .pid = span->pid,
        .thread = span->thread,
        .name = *name,
        .category = starts_with(text, "Dequeue") ? DEQUEUE_START : ENQUEUE_START};
    queue_mark_add(profile->queue_mark, mark);
    mark.time = span->end;
    mark.category = mark.category == DEQUEUE_START ? DEQUEUE_END : ENQUEUE_END;
    queue_mark_add(profile->queue_mark, mark);
}

static void add_db_span(struct framework_loader *state)
{
    struct loader *loader = &state->loader;
    struct op_row op = {
        .pid = loaded_pid(loader, THREAD), .thread = loaded_id(loader, THREAD, 0), .name = loaded_string(loader, NAME)};
    if (!loaded_span(loader, START, &op.start, &op.end))
        return;
    int64_t type = loaded_integer(loader, TYPE, DB_OP);
    if (type == DB_QUEUE) {
        add_queue_marks(state, &op);
    } else if (type == DB_FRAME) {
        frame_add(state->profile->frame,
                  (struct frame_row){op.start, op.end, op.pid, op.thread, op.name, .module_id = NO_INTEGER});
    } else {
        string_id stack = key_map_get(&state->stacks, (uint64_t)loaded_integer(loader, CALL_CHAIN, NO_INTEGER));
        op.sequence = MAX(loaded_integer(loader, SEQUENCE, -1), -1);
        op.forward_thread = loaded_id(loader, FORWARD_THREAD, 0);
        op.types = loaded_string(loader, TYPES);
        op.shapes = loaded_string(loader, SHAPES);
        op.stack = stack == KEY_ABSENT ? NO_STRING : stack;
        op_add(state->profile->op, op);
    }
}

/* The database has no ids for frames, so they are numbered in order of call and nested by their times. */
static void order_frames(struct profile *profile)
{
    struct memory *memory = profile->memory;
    struct frame_table *frames = profile->frame;
    row_id *by_end = rows_by_integer(memory, frames->end, frames->count);
    row_id *by_start = ALLOCATE(memory, row_id, frames->count), *parents = ALLOCATE(memory, row_id, frames->count);
    for (row_id i = 0; i < frames->count; i++)
        by_start[i] = by_end[frames->count - 1 - i];
    sort_rows_by_integer(memory, by_start, frames->count, frames->start);
    nest_spans(memory, &(struct spans){frames->start, frames->end, frames->thread, by_start, frames->count}, parents);
    for (row_id i = 0; i < frames->count; i++) {
        frames->id[by_start[i]] = i;
        frames->parent_id[by_start[i]] = parents[by_start[i]] == NO_ROW ? 0 : frames->id[parents[by_start[i]]];
    }
    sort_rows_by_id(memory, by_end, frames->count, frames->thread);
    table_select(&frames->any, by_end, frames->count);
    memory_free(memory, by_end);
    memory_free(memory, by_start);
    memory_free(memory, parents);
}

void decode_db_framework(const struct capture *capture, struct profile *profile)
{
    struct key_map empty = {.memory = profile->memory};
    struct framework_loader state = {profile, loader_for(capture, profile), empty, empty, empty};
    load_stacks(&state);
    load_correlations(&state);
    loader_open(&state.loader, "PYTORCH_API",
                "startNs endNs globalTid connectionId name sequenceNumber fwdThreadId inputDtypes inputShapes "
                "callchainId type");
    while (loader_next(&state.loader))
        add_db_span(&state);
    loader_free(&state.loader);
    key_map_free(&state.stacks);
    key_map_free(&state.correlations);
    key_map_free(&state.queue_names);
    order_ops(profile);
    order_frames(profile);
    table_sort(&profile->queue_mark->any, profile->queue_mark->time);
}
