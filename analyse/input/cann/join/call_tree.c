#include "analyse/input/cann/join/call_tree.h"

#include "analyse/base/workers.h"
#include "schemas/limits.h"

static uint32_t level_of(const struct profile *profile, row_id call)
{
    return profile->api->level[profile->call->api[call]];
}

/* Only nodes nest within their own level; of other calls that touch or overlap, the first is kept. */
static size_t choose_calls(const struct profile *profile, row_id *kept)
{
    const struct call_table *calls = profile->call;
    struct key_map latest = {.memory = profile->memory};
    size_t count = 0;
    for (row_id call = 0; call < calls->count; call++) {
        uint32_t level = level_of(profile, call);
        if (calls->start[call] == calls->end[call] ||
            (level != LEVEL_ACL && level != LEVEL_MODEL && level != LEVEL_NODE && level != LEVEL_HCCL))
            continue;
        if (level != LEVEL_NODE) {
            row_id *previous = key_map_at(&latest, key_of_pair(calls->thread[call], level));
            if (*previous != NO_ROW && calls->start[call] <= calls->end[*previous])
                continue;
            *previous = call;
        }
        kept[count++] = call;
    }
    key_map_free(&latest);
    return count;
}

struct call_tree call_tree_build(const struct profile *profile)
{
    const struct call_table *calls = profile->call;
    row_id *kept = RESERVE(profile->memory, row_id, calls->count);
    struct call_tree tree = {profile,
                             {calls->start, calls->end, calls->thread, kept, choose_calls(profile, kept)},
                             RESERVE(profile->memory, row_id, calls->count)};
    nest_spans(profile->memory, &tree.spans, tree.parent);
    return tree;
}

void call_tree_free(struct call_tree *tree)
{
    memory_free(tree->profile->memory, tree->spans.order);
    memory_free(tree->profile->memory, tree->parent);
}

struct calls_around call_tree_around(const struct call_tree *tree, struct span_cursor *cursor, uint32_t thread,
                                     int64_t time)
{
    struct calls_around around = {span_cursor_find(cursor, thread, time - 1, time), NO_ROW, NO_ROW, NO_ROW, NO_ROW};
    row_id call = around.parent;
    for (size_t depth = 0; call != NO_ROW && depth < MOST_LEVELS; depth++, call = tree->parent[call]) {
        uint32_t level = level_of(tree->profile, call);
        if (level == LEVEL_NODE) {
            around.node = around.node == NO_ROW ? call : around.node;
            around.outer_node = call;
        } else if (level == LEVEL_HCCL) {
            around.hccl = call;
        } else if (level == LEVEL_MODEL) {
            around.model = call;
        }
    }
    return around;
}

static struct attached attach(const struct call_tree *tree, enum anchor anchor, const int64_t *time,
                              const uint32_t *thread, size_t count)
{
    struct memory *memory = tree->profile->memory;
    if (!count)
        return (struct attached){.memory = memory};
    struct attached attached = {memory, no_rows(memory, tree->profile->call->count), RESERVE(memory, row_id, count),
                                RESERVE(memory, row_id, count)};
    struct span_cursor cursor = span_cursor_for(memory, tree->spans, tree->parent);
    /* Until the lists are linked, `next` holds each row's call. */
    for (size_t row = 0; row < count; row++) {
        struct calls_around around = call_tree_around(tree, &cursor, thread[row], time[row]);
        attached.next[row] = anchor == ON_NODE ? around.node : anchor == ON_HCCL ? around.hccl : around.outer_node;
    }
    span_cursor_free(&cursor);
    for (size_t row = count; row--;) {
        row_id call = attached.next[row];
        if (call == NO_ROW)
            continue;
        attached.next[row] = attached.first[call];
        attached.last[row] = attached.next[row] == NO_ROW ? (row_id)row : attached.last[attached.next[row]];
        attached.first[call] = (row_id)row;
    }
    return attached;
}

struct attaching {
    const struct call_tree *tree;
    const struct attachment *attachments;
};

static void attach_table(void *context, size_t number, struct buffer *unused)
{
    (void)unused;
    const struct attaching *attaching = context;
    const struct attachment *table = &attaching->attachments[number];
    *table->result = attach(attaching->tree, table->anchor, table->time, table->thread, table->count);
}

void call_tree_attach(const struct call_tree *tree, const struct attachment *attachments, size_t count)
{
    workers_loop(tree->profile->worker, tree->profile->memory,
                 &(struct chunk_loop){count, attach_table, NULL, &(struct attaching){tree, attachments}});
}

void attached_free(struct attached *attached)
{
    memory_free(attached->memory, attached->first);
    memory_free(attached->memory, attached->next);
    memory_free(attached->memory, attached->last);
}
