/* Follows each block of device memory from its allocation to its release, and names it after its operator. */
#include "analyse/link/op_cursors.h"
#include "analyse/model/passes.h"

/* The owner of a block without a thread is sought on so many. */
#define MOST_SEARCHED_THREADS 64

enum op_role { IS_ALLOCATOR = 1, MAY_OWN_QUEUED = 2 };

struct namer {
    const struct profile *profile;
    struct op_cursors cursors;
    struct key_map roles;
    row_id *queued_owner; /* by op: itself or its nearest ancestor that may own what the queue's thread allocates */
    uint32_t threads[MOST_SEARCHED_THREADS];
    size_t thread_count;
};

static uint32_t roles_of(struct namer *namer, row_id op)
{
    uint32_t *roles = key_map_at(&namer->roles, namer->profile->op->name[op]);
    if (*roles == KEY_ABSENT) {
        const char *name = text_of(namer->profile, namer->profile->op->name[op]);
        *roles = text_equal(name, "empty_tensor") || text_equal(name, "malloc_workspace") ? IS_ALLOCATOR
                 : starts_with(name, "aten") || starts_with(name, "npu")                  ? MAY_OWN_QUEUED
                                                                                          : 0;
    }
    return *roles;
}

static void list_threads(struct namer *namer, const uint32_t *threads, row_id count)
{
    for (row_id row = 0; row < count && namer->thread_count < MOST_SEARCHED_THREADS; row++) {
        size_t place = 0;
        while (place < namer->thread_count && namer->threads[place] != threads[row])
            place++;
        namer->threads[place] = threads[row];
        namer->thread_count += place == namer->thread_count;
    }
}

static struct namer namer_for(const struct profile *profile)
{
    struct namer namer = {profile,
                          op_cursors_for(profile),
                          {.memory = profile->memory},
                          ALLOCATE(profile->memory, row_id, profile->op->count),
                          .thread_count = 0};
    for (row_id op = 0; op < profile->op->count; op++) {
        row_id parent = profile->op_node->parent[op];
        namer.queued_owner[op] = roles_of(&namer, op) & MAY_OWN_QUEUED ? op
                                 : parent == NO_ROW                    ? NO_ROW
                                                                       : namer.queued_owner[parent];
    }
    list_threads(&namer, profile->op->thread, profile->op->count);
    list_threads(&namer, profile->dequeue->thread, profile->dequeue->count);
    return namer;
}

static row_id owner_at(struct namer *namer, uint32_t thread, int64_t time)
{
    const struct profile *profile = namer->profile;
    row_id dequeue = span_cursor_find(&namer->cursors.dequeues, thread, time, time + 1), op;
    if (dequeue != NO_ROW) {
        row_id enqueue = profile->dequeue->enqueue[dequeue];
        op = enqueue == NO_ROW ? NO_ROW : profile->enqueue_owner->op[enqueue];
        op = op == NO_ROW ? NO_ROW : namer->queued_owner[op];
    } else {
        op = span_cursor_find(&namer->cursors.ops, thread, time, time);
        for (int wrappers = 0; wrappers < 2 && op != NO_ROW && roles_of(namer, op) & IS_ALLOCATOR; wrappers++)
            op = profile->op_node->parent[op];
    }
    return op;
}

/* Of the operators that could own a block at that time, one with the stated name. */
static row_id stated_owner_at(struct namer *namer, string_id name, int64_t time)
{
    for (size_t i = 0; i < namer->thread_count; i++) {
        row_id op = owner_at(namer, namer->threads[i], time);
        if (op != NO_ROW && namer->profile->op->name[op] == name)
            return op;
    }
    return NO_ROW;
}

static row_id add_allocation(struct profile *profile, struct namer *namer, row_id event)
{
    const struct memory_event_table *events = profile->memory_event;
    string_id name = events->stated_owner[event];
    row_id op = name == NO_STRING ? owner_at(namer, events->thread[event], events->time[event])
                                  : stated_owner_at(namer, name, events->time[event]);
    bool is_owned = op != NO_ROW;
    return allocation_add(profile->allocation,
                          (struct allocation_row){is_owned ? profile->op->name[op] : name, event, NO_ROW, NO_ROW,
                                                  NO_ROW, op, is_owned ? profile->op_stack->node[op] : NO_ROW});
}

void link_allocations(struct profile *profile)
{
    const struct memory_event_table *events = profile->memory_event;
    struct allocation_table *blocks = profile->allocation;
    if (!events->count)
        return;
    struct namer namer = namer_for(profile);
    struct key_map open = {.memory = profile->memory};
    table_reserve(&blocks->any, events->count / 2);
    for (row_id event = 0; event < events->count; event++) {
        if (!events->is_inner[event] || events->event[event] == MEMORY_INVALID)
            continue;
        row_id *block = key_map_at(&open, (uint64_t)events->address[event] ^ (uint64_t)events->device[event] << 56);
        if (events->event[event] == MEMORY_ALLOCATE) {
            *block = add_allocation(profile, &namer, event);
        } else if (*block != NO_ROW) {
            row_id *release = events->event[event] == MEMORY_FREE ? &blocks->freed[*block] : &blocks->returned[*block];
            /* A second release of one kind belongs to an allocation that was not recorded. */
            if (*release == NO_ROW)
                *release = event;
            else
                *block = NO_ROW;
        }
    }
    for (row_id block = 0; block < blocks->count; block++)
        blocks->released[block] = blocks->freed[block] != NO_ROW ? blocks->freed[block] : blocks->returned[block];
    key_map_free(&open);
    key_map_free(&namer.roles);
    memory_free(profile->memory, namer.queued_owner);
    op_cursors_free(profile, &namer.cursors);
}

static void add_ge_allocation(struct profile *profile, row_id allocated, row_id released)
{
    string_id label =
        strings_printf(profile->strings, "cann::%s", text_of(profile, profile->ge_memory_event->name[allocated]));
    ge_allocation_add(profile->ge_allocation, (struct ge_allocation_row){label, allocated, released});
}

void link_ge_allocations(struct profile *profile)
{
    const struct ge_memory_event_table *events = profile->ge_memory_event;
    struct byte_map open = byte_map_empty(profile->memory);
    for (row_id event = 0; event < events->count; event++) {
        uint64_t key[] = {(uint64_t)events->address[event], key_of_pair(events->name[event], events->device[event])};
        struct byte_entry *block = byte_map_at(&open, key, sizeof key);
        if (events->is_release[event] && block->value != NO_ROW)
            add_ge_allocation(profile, block->value, event);
        if (events->size[event])
            block->value = events->is_release[event] ? NO_ROW : event;
    }
    for (size_t i = 0; i < open.count; i++)
        if (open.entries[i].value != NO_ROW)
            add_ge_allocation(profile, open.entries[i].value, NO_ROW);
    byte_map_free(&open);
}
