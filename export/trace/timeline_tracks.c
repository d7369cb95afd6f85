#include "export/trace/timeline_tracks.h"

#include "analyse/model/sort.h"
#include "export/trace/trace_lanes.h"

/* These slices do not nest with the others of their thread: a range that Python opens outlasts the frame that did. */
static const struct role {
    const char *table, *suffix;
} ROLES[] = {{"", ""}, {"frame", " Python stack"}, {"device_marker", " marks"}, {"turn", " turns"}};

struct tracks tracks_empty(const struct profile *profile)
{
    struct key_map empty = {.memory = profile->memory};
    return (struct tracks){.profile = profile, .process_rows = empty, .strand_rows = empty};
}

void tracks_free(struct tracks *tracks)
{
    struct memory *memory = tracks->profile->memory;
    for (size_t i = 0; i < tracks->count; i++)
        memory_free(memory, tracks->items[i].open_ends);
    const void *blocks[] = {tracks->processes, tracks->strands, tracks->items, tracks->pids, tracks->tids};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        memory_free(memory, blocks[i]);
    key_map_free(&tracks->process_rows);
    key_map_free(&tracks->strand_rows);
}

static uint8_t role_of(const struct trace_view *view)
{
    for (size_t role = 1; role < COUNT_OF(ROLES); role++)
        if (text_equal(ROLES[role].table, view->rows.table))
            return (uint8_t)role;
    return 0;
}

static row_id strand_for(struct tracks *tracks, int64_t pid, uint32_t thread, uint8_t role)
{
    struct memory *memory = tracks->profile->memory;
    size_t known = tracks->process_rows.count;
    row_id process = key_map_number(&tracks->process_rows, (uint64_t)pid);
    if (process == known) {
        tracks->processes =
            memory_grow(memory, tracks->processes, &tracks->process_capacity, known + 1, sizeof *tracks->processes);
        tracks->processes[process] = (struct track_process){.device = NO_INTEGER};
    }
    known = tracks->strand_rows.count;
    row_id strand = key_map_number(&tracks->strand_rows, key_of_pair(process * COUNT_OF(ROLES) + role, thread));
    if (strand == known) {
        tracks->strands =
            memory_grow(memory, tracks->strands, &tracks->strand_capacity, known + 1, sizeof *tracks->strands);
        tracks->strands[strand] = (struct strand){process, thread, role, .order = thread, .first_track = NO_ROW};
    }
    return strand;
}

static void name_strand(struct tracks *tracks, const struct trace_view *view, row_id row, struct strand *strand)
{
    const struct profile *profile = tracks->profile;
    const struct lane *lane = &view->lane;
    struct track_process *process = &tracks->processes[strand->process];
    strand->is_flat = lane->device && !strand->role;
    if (process->name == NO_STRING) {
        struct value device = value_bind(profile, view->rows.table, lane->device ? lane->device : "");
        *process = (struct track_process){intern(profile, lane_process_name(profile, view)), lane->layer,
                                          value_at(&device, row), 0};
    }
    if (strand->name == NO_STRING && lane->thread_name.value) {
        strand->name = lane_thread_name(profile, view, row);
        strand->order = lane_thread_order(profile, view, row);
    }
}

void tracks_find_strands(struct tracks *tracks, const struct trace_view *view, const struct event *event,
                         const row_id *rows, size_t count, row_id *strands)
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
            strands[i] = strands[i - 1];
            continue;
        }
        strands[i] = strand_for(tracks, pids[i], (uint32_t)threads[i], role);
        if (!is_own && view->lane.process)
            name_strand(tracks, view, rows[i], &tracks->strands[strands[i]]);
    }
}

row_id tracks_next(struct tracks *tracks, row_id strand, row_id previous)
{
    row_id *link = previous == NO_ROW ? &tracks->strands[strand].first_track : &tracks->items[previous].next;
    if (*link != NO_ROW)
        return *link;
    row_id track = *link = (row_id)tracks->count++;
    tracks->items =
        memory_grow(tracks->profile->memory, tracks->items, &tracks->capacity, tracks->count, sizeof *tracks->items);
    tracks->items[track] = (struct track){strand, NO_ROW, .latest = NO_ROW};
    return track;
}

/* By layer and process, then as the views order the threads. */
static struct sort_item *strands_in_order(const struct tracks *tracks)
{
    struct memory *memory = tracks->profile->memory;
    size_t count = tracks->strand_rows.count;
    struct sort_item *items = ALLOCATE(memory, struct sort_item, count);
    for (size_t i = 0; i < count; i++)
        items[i] = (struct sort_item){(uint64_t)tracks->strands[i].order * COUNT_OF(ROLES) + tracks->strands[i].role,
                                      (row_id)i};
    sort_items(memory, items, count);
    for (size_t i = 0; i < count; i++) {
        row_id process = tracks->strands[items[i].row].process;
        items[i].key = key_of_pair(tracks->processes[process].layer, process);
    }
    sort_items(memory, items, count);
    return items;
}

static void announce(struct buffer *out, const char *what, uint32_t pid, uint32_t tid, const struct string *name)
{
    char *events = memory_printf(
        out->memory,
        ",\n{\"ph\": \"M\", \"name\": \"%s_name\", \"pid\": %u, \"tid\": %u, \"args\": {\"name\": \"%s\"}}"
        ",\n{\"ph\": \"M\", \"name\": \"%s_sort_index\", \"pid\": %u, \"tid\": %u, \"args\": {\"sort_index\": %u}}",
        what, pid, tid, name->text[SPELL_JSON], what, pid, tid, tid);
    buffer_add_text(out, events);
    memory_free(out->memory, events);
}

static string_id process_title(const struct profile *profile, const struct track_process *process, const char *label)
{
    const char *name = text_of(profile, process->name), *gap = *label ? ": " : "";
    if (process->device == NO_INTEGER)
        return strings_printf(profile->strings, "%s%s%s", label, gap, name);
    return strings_printf(profile->strings, "%s%s%s (NPU %lld)", label, gap, name, (long long)process->device);
}

static string_id track_title(const struct profile *profile, const struct strand *strand, size_t place)
{
    string_id name = strand->name ? strand->name : strings_printf(profile->strings, "Thread %u", strand->thread);
    name = strings_printf(profile->strings, "%s%s", text_of(profile, name), ROLES[strand->role].suffix);
    return place ? strings_printf(profile->strings, "%s (overlap %zu)", text_of(profile, name), place) : name;
}

/* Processes and threads draw on one series, because Perfetto takes a thread with its process's number for the main. */
void tracks_number(struct tracks *tracks, const char *label, uint32_t *next_number, struct buffer *out)
{
    const struct profile *profile = tracks->profile;
    tracks->pids = ALLOCATE(profile->memory, uint32_t, tracks->count);
    tracks->tids = ALLOCATE(profile->memory, uint32_t, tracks->count);
    struct sort_item *order = strands_in_order(tracks);
    for (size_t i = 0; i < tracks->strand_rows.count; i++) {
        const struct strand *strand = &tracks->strands[order[i].row];
        struct track_process *process = &tracks->processes[strand->process];
        size_t place = 0;
        for (row_id track = strand->first_track; track != NO_ROW; track = tracks->items[track].next, place++) {
            if (!process->number) {
                process->number = (*next_number)++;
                announce(out, "process", process->number, process->number,
                         strings_get(profile->strings, process_title(profile, process, label)));
            }
            tracks->pids[track] = tracks->tids[track] = process->number;
            if (!tracks->items[track].has_slices)
                continue;
            tracks->tids[track] = (*next_number)++;
            announce(out, "thread", process->number, tracks->tids[track],
                     strings_get(profile->strings, track_title(profile, strand, place)));
        }
    }
    memory_free(profile->memory, order);
}
