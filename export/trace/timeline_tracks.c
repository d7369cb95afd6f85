#include "export/trace/timeline_tracks.h"

#include "analyse/model/sort.h"
#include "export/trace/trace_lanes.h"

/* These slices do not nest with the others of their thread: a range that Python opens outlasts the frame that did. */
static const struct role {
    const char *table, *suffix;
} ROLES[] = {{"", ""},          {"frame", " Python stack"},           {"device_marker", " marks"},  {"turn", " turns"},
             {"iteration", ""}, {"iteration_reduce", " all-reduces"}, {"iteration_input", " input"}};

struct tracks tracks_empty(const struct profile *profile)
{
    struct key_map empty = {.memory = profile->memory};
    return (struct tracks){.profile = profile, .process_rows = empty, .view_thread_rows = empty};
}

void tracks_free(struct tracks *tracks)
{
    struct memory *memory = tracks->profile->memory;
    for (size_t i = 0; i < tracks->count; i++)
        memory_free(memory, tracks->items[i].open_ends);
    const void *blocks[] = {tracks->processes, tracks->view_threads, tracks->items, tracks->pids, tracks->tids};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        memory_free(memory, blocks[i]);
    key_map_free(&tracks->process_rows);
    key_map_free(&tracks->view_thread_rows);
}

static uint8_t role_of(const struct trace_view *view)
{
    for (size_t role = 1; role < COUNT_OF(ROLES); role++)
        if (text_equal(ROLES[role].table, view->rows.table))
            return (uint8_t)role;
    return 0;
}

static row_id view_thread_for(struct tracks *tracks, int64_t pid, uint32_t thread, uint8_t role)
{
    struct memory *memory = tracks->profile->memory;
    size_t known = tracks->process_rows.count;
    row_id process = key_map_number(&tracks->process_rows, (uint64_t)pid);
    if (process == known) {
        tracks->processes =
            memory_grow(memory, tracks->processes, &tracks->process_capacity, known + 1, sizeof *tracks->processes);
        tracks->processes[process] = (struct track_process){.device = NO_INTEGER};
    }
    known = tracks->view_thread_rows.count;
    row_id view_thread =
        key_map_number(&tracks->view_thread_rows, key_of_pair(process * COUNT_OF(ROLES) + role, thread));
    if (view_thread == known) {
        tracks->view_threads = memory_grow(memory, tracks->view_threads, &tracks->view_thread_capacity, known + 1,
                                           sizeof *tracks->view_threads);
        tracks->view_threads[view_thread] =
            (struct view_thread){process, thread, role, .order = thread, .first_track = NO_ROW};
    }
    return view_thread;
}

static void name_view_thread(struct tracks *tracks, const struct trace_view *view, row_id row,
                             struct view_thread *view_thread)
{
    const struct profile *profile = tracks->profile;
    const struct lane *lane = &view->lane;
    struct track_process *process = &tracks->processes[view_thread->process];
    view_thread->is_flat = lane->device && !view_thread->role;
    if (process->name == NO_STRING) {
        struct value device = value_bind(profile, view->rows.table, lane->device ? lane->device : "");
        *process = (struct track_process){intern(profile, lane_process_name(profile, view)), lane->layer,
                                          value_at(&device, row), 0};
    }
    if (view_thread->name == NO_STRING && lane->thread_name.value) {
        view_thread->name = lane_thread_name(profile, view, row);
        view_thread->order = lane_thread_order(profile, view, row);
    }
}

void tracks_find_view_threads(struct tracks *tracks, const struct trace_view *view, const struct event *event,
                              const row_id *rows, size_t count, row_id *view_threads)
{
    const struct profile *profile = tracks->profile;
    bool is_own = event && event->pid;
    struct value pid = is_own ? value_bind(profile, view->rows.table, event->pid) : lane_pid(profile, view);
    struct value thread =
        event && event->thread ? value_bind(profile, view->rows.table, event->thread) : lane_thread(profile, view);
    int64_t pids[BATCH_ROWS], threads[BATCH_ROWS];
    value_fetch(&pid, rows, count, pids);
    value_fetch(&thread, rows, count, threads);
    uint8_t role = role_of(view);
    for (size_t i = 0; i < count; i++) {
        if (i && pids[i] == pids[i - 1] && threads[i] == threads[i - 1]) {
            view_threads[i] = view_threads[i - 1];
            continue;
        }
        view_threads[i] = view_thread_for(tracks, pids[i], (uint32_t)threads[i], role);
        if (!is_own && view->lane.process)
            name_view_thread(tracks, view, rows[i], &tracks->view_threads[view_threads[i]]);
    }
}

row_id tracks_next(struct tracks *tracks, row_id view_thread, row_id previous)
{
    row_id *link = previous == NO_ROW ? &tracks->view_threads[view_thread].first_track : &tracks->items[previous].next;
    if (*link != NO_ROW)
        return *link;
    row_id track = *link = (row_id)tracks->count++;
    tracks->items =
        memory_grow(tracks->profile->memory, tracks->items, &tracks->capacity, tracks->count, sizeof *tracks->items);
    tracks->items[track] = (struct track){view_thread, NO_ROW, .latest = NO_ROW};
    return track;
}

/* By layer and process, then as the views order the threads. */
static struct sort_item *view_threads_in_order(const struct tracks *tracks)
{
    struct memory *memory = tracks->profile->memory;
    size_t count = tracks->view_thread_rows.count;
    struct sort_item *items = ALLOCATE(memory, struct sort_item, count);
    for (size_t i = 0; i < count; i++)
        items[i] = (struct sort_item){
            (uint64_t)tracks->view_threads[i].order * COUNT_OF(ROLES) + tracks->view_threads[i].role, (row_id)i};
    sort_items(memory, items, count);
    for (size_t i = 0; i < count; i++) {
        row_id process = tracks->view_threads[items[i].row].process;
        items[i].key = key_of_pair(tracks->processes[process].layer, process);
    }
    sort_items(memory, items, count);
    return items;
}

static string_id process_title(const struct profile *profile, const struct track_process *process, const char *label)
{
    const char *name = text_of(profile, process->name), *gap = *label ? ": " : "";
    if (process->device == NO_INTEGER)
        return strings_printf(profile->strings, "%s%s%s", label, gap, name);
    return strings_printf(profile->strings, "%s%s%s (%s %lld)", label, gap, name,
                          has_trait(profile, TRAIT_GPU) ? "GPU" : "NPU", (long long)process->device);
}

static string_id track_title(const struct profile *profile, const struct view_thread *view_thread, size_t place)
{
    string_id name =
        view_thread->name ? view_thread->name : strings_printf(profile->strings, "Thread %u", view_thread->thread);
    name = strings_printf(profile->strings, "%s%s", text_of(profile, name), ROLES[view_thread->role].suffix);
    return place ? strings_printf(profile->strings, "%s (overlap %zu)", text_of(profile, name), place) : name;
}

/* Processes and threads draw on one series, because Perfetto takes a thread with its process's number for the main. */
void tracks_number(struct tracks *tracks, const char *label, uint32_t *next_number, track_announcer *announce,
                   struct buffer *out)
{
    const struct profile *profile = tracks->profile;
    tracks->pids = ALLOCATE(profile->memory, uint32_t, tracks->count);
    tracks->tids = ALLOCATE(profile->memory, uint32_t, tracks->count);
    struct sort_item *order = view_threads_in_order(tracks);
    for (size_t i = 0; i < tracks->view_thread_rows.count; i++) {
        const struct view_thread *view_thread = &tracks->view_threads[order[i].row];
        struct track_process *process = &tracks->processes[view_thread->process];
        size_t place = 0;
        for (row_id track = view_thread->first_track; track != NO_ROW; track = tracks->items[track].next, place++) {
            if (!process->number) {
                process->number = (*next_number)++;
                announce(out, process->number, process->number,
                         strings_get(profile->strings, process_title(profile, process, label)));
            }
            tracks->pids[track] = tracks->tids[track] = process->number;
            if (!tracks->items[track].has_slices)
                continue;
            tracks->tids[track] = (*next_number)++;
            announce(out, process->number, tracks->tids[track],
                     strings_get(profile->strings, track_title(profile, view_thread, place)));
        }
    }
    memory_free(profile->memory, order);
}
