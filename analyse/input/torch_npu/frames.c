/* Replays each thread's Python calls and returns into frames. */
#include "analyse/model/passes.h"
#include "analyse/model/sort.h"

struct replay {
    struct profile *profile;
    struct frame_row *stack;
    size_t depth, capacity;
    struct key_map instances, class_counts, module_names; /* the first two are for one thread */
};

/* Instances are numbered within their class, in order of their first call. */
static void name_module(struct replay *replay, struct frame_row *frame, int64_t instance)
{
    uint32_t *number = key_map_at(&replay->instances, hash_mix((uint64_t)instance, frame->name));
    if (*number == KEY_ABSENT)
        *number = ++*key_map_at(&replay->class_counts, frame->name);
    string_id *name = key_map_at(&replay->module_names, key_of_pair(frame->name, *number));
    if (*name == KEY_ABSENT)
        *name = strings_printf(replay->profile->strings, "nn.Module: %s_%u", text_of(replay->profile, frame->name),
                               *number);
    frame->name = *name;
    frame->module_id = *number;
}

static void pop(struct replay *replay, int64_t time)
{
    struct frame_row frame = replay->stack[--replay->depth];
    frame.end = time;
    frame_add(replay->profile->frame, frame);
}

static void replay_thread(struct replay *replay, const struct sort_item *items, size_t count)
{
    const struct python_event_table *events = replay->profile->python_event;
    for (size_t i = 0; i < count; i++) {
        row_id event = items[i].row;
        if (events->is_return[event]) {
            if (replay->depth)
                pop(replay, events->time[event]);
            continue;
        }
        struct frame_row frame = {.start = events->time[event],
                                  .pid = events->pid[event],
                                  .thread = events->thread[event],
                                  .name = events->name[event],
                                  .id = (uint32_t)i,
                                  .parent_id = replay->depth ? replay->stack[replay->depth - 1].id : 0,
                                  .module_id = NO_INTEGER};
        if (events->module[event] != NO_INTEGER)
            name_module(replay, &frame, events->module[event]);
        replay->stack =
            memory_grow(replay->profile->memory, replay->stack, &replay->capacity, replay->depth + 1, sizeof frame);
        replay->stack[replay->depth++] = frame;
    }
    while (replay->depth)
        pop(replay, events->time[items[count - 1].row]);
    key_map_free(&replay->instances);
    key_map_free(&replay->class_counts);
}

void link_frames(struct profile *profile)
{
    struct memory *memory = profile->memory;
    const struct python_event_table *events = profile->python_event;
    struct key_map threads = {.memory = memory};
    struct sort_item *items = ALLOCATE(memory, struct sort_item, events->count);
    for (row_id event = 0; event < events->count; event++)
        items[event] = (struct sort_item){key_map_number(&threads, events->thread[event]), event};
    sort_items(memory, items, events->count);

    struct replay replay = {profile, .instances = {.memory = memory}, .class_counts = {.memory = memory},
                            .module_names = {.memory = memory}};
    table_reserve(&profile->frame->any, events->count / 2 + 256);
    for (size_t first = 0, end; first < events->count; first = end) {
        end = end_of_key(items, events->count, first);
        for (size_t i = first; i < end; i++)
            items[i].key = (uint64_t)events->time[items[i].row];
        sort_items(memory, items + first, end - first);
        replay_thread(&replay, items + first, end - first);
    }
    key_map_free(&threads);
    key_map_free(&replay.module_names);
    memory_free(memory, replay.stack);
    memory_free(memory, items);
}
