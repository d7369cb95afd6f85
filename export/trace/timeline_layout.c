#include "export/trace/timeline_layout.h"

#include "analyse/model/sort.h"

/* Until an arrow's end has found its slice, this is its duration. It sorts it behind the slices of its time. */
#define SEEKS_SLICE (-1)
/* More slices than this overlap only in damaged data, and trying ever more tracks would take quadratic time. */
#define MOST_TRACKS_A_THREAD 256

/* Until the sweep, the column track holds each mark's thread. */
struct arranger {
    struct layout layout;
    const struct profile *profile;
    const struct job_host *clock;
    struct sort_item *items; /* the slices and the ends of arrows, by time */
    size_t count;
    row_id *slices; /* by mark: where the end of an arrow lies, or NO_ROW */
};

static void list_series(struct layout *layout, const struct profile *profile, const struct trace_view *views)
{
    size_t capacity = 0;
    for (const struct trace_view *view = views; view->rows.table; view++) {
        row_id rows = rows_bind(profile, &view->rows).total;
        for (const struct event *event = view->events; rows && event->phase; event++) {
            layout->series = memory_grow(profile->memory, layout->series, &capacity, layout->series_count + 1,
                                         sizeof(struct series));
            layout->series[layout->series_count++] = (struct series){view, event, (row_id)layout->mark_count, rows};
            layout->mark_count += rows;
        }
    }
    if (layout->mark_count >= NO_ROW)
        memory_exhausted(profile->memory, "a rank has more than 4,294,967,294 events");
}

static void name_lanes(struct tracks *tracks, const struct trace_view *view)
{
    struct rows rows = rows_bind(tracks->profile, &view->rows);
    for (size_t first = 0; first < rows.total; first += BATCH_ROWS) {
        row_id batch[BATCH_ROWS], view_threads[BATCH_ROWS];
        tracks_find_view_threads(tracks, view, NULL, batch, rows_batch(&rows, first, batch), view_threads);
    }
}

/* What the device's own counter has stamped. Samplers count on the host's clock. */
static int64_t shift_of_view_thread(const struct arranger *arranger, row_id view_thread)
{
    const struct tracks *tracks = &arranger->layout.tracks;
    const struct track_process *process = &tracks->processes[tracks->view_threads[view_thread].process];
    bool is_shifted = process->layer == LAYER_HARDWARE || process->layer == LAYER_COMMUNICATION ||
                      process->layer == LAYER_OVERLAP || process->layer == LAYER_FREQUENCY;
    return is_shifted ? shift_of_device(arranger->profile, (uint32_t)process->device).shift : 0;
}

static void add_mark(struct arranger *arranger, char phase, row_id mark, row_id view_thread, int64_t time,
                     int64_t duration)
{
    struct layout *layout = &arranger->layout;
    time += shift_of_view_thread(arranger, view_thread);
    int64_t start = corrected_time(arranger->clock, time);
    layout->time[mark] = start;
    layout->earliest = MIN(layout->earliest, start);
    layout->duration[mark] =
        phase == 'X' ? MAX(corrected_time(arranger->clock, time + MAX(duration, 0)) - start, 0) : SEEKS_SLICE;
    layout->track[mark] = phase == 'C' ? tracks_next(&layout->tracks, view_thread, NO_ROW) : view_thread;
    if (phase != 'C')
        arranger->items[arranger->count++] = (struct sort_item){signed_key(start), mark};
}

static void add_marks(struct arranger *arranger, const struct series *series)
{
    const struct profile *profile = arranger->profile;
    const struct event *event = series->event;
    struct rows rows = rows_bind(profile, &series->view->rows);
    struct value time = value_bind(profile, series->view->rows.table, event->time);
    struct value duration = value_bind(profile, series->view->rows.table, event->duration ? event->duration : "0");
    for (size_t first = 0; first < rows.total; first += BATCH_ROWS) {
        row_id batch[BATCH_ROWS], view_threads[BATCH_ROWS];
        int64_t times[BATCH_ROWS], durations[BATCH_ROWS];
        size_t count = rows_batch(&rows, first, batch);
        tracks_find_view_threads(&arranger->layout.tracks, series->view, event, batch, count, view_threads);
        value_fetch(&time, batch, count, times);
        value_fetch(&duration, batch, count, durations);
        for (size_t i = 0; i < count; i++)
            if (times[i] != NO_INTEGER)
                add_mark(arranger, event->phase, series->first + batch[i], view_threads[i], times[i], durations[i]);
    }
}

static bool fits(struct track *track, bool is_flat, int64_t start, int64_t end)
{
    while (track->depth && track->open_ends[track->depth - 1] <= start)
        track->depth--;
    return !track->depth || (!is_flat && end <= track->open_ends[track->depth - 1]);
}

/* Takes the slices by start, the longer first. */
static void place_slice(struct layout *layout, row_id slice)
{
    struct tracks *tracks = &layout->tracks;
    row_id view_thread = layout->track[slice], number = tracks_next(tracks, view_thread, NO_ROW);
    int64_t start = layout->time[slice], end = start + layout->duration[slice];
    for (size_t tried = 1; !fits(&tracks->items[number], tracks->view_threads[view_thread].is_flat, start, end) &&
                           tried < MOST_TRACKS_A_THREAD;
         tried++)
        number = tracks_next(tracks, view_thread, number);
    struct track *track = &tracks->items[number];
    row_id before = track->latest;
    if (track->depth && layout->time[before] >= start && layout->time[before] + layout->duration[before] >= end) {
        bool precedes_holder = slice < before && end < layout->time[before] + layout->duration[before];
        layout->time[slice] = MIN(layout->time[before] + precedes_holder, end);
        layout->duration[slice] = end - layout->time[slice];
    }
    if (track->depth == track->capacity)
        track->open_ends = memory_grow(tracks->profile->memory, track->open_ends, &track->capacity, track->depth + 1,
                                       sizeof *track->open_ends);
    track->open_ends[track->depth++] = end;
    track->has_slices = true;
    track->latest = slice;
    layout->track[slice] = number;
    layout->slice_count++;
}

static row_id find_slice(const struct layout *layout, row_id end)
{
    const struct track *tracks = layout->tracks.items;
    row_id number = layout->tracks.view_threads[layout->track[end]].first_track;
    while (number != NO_ROW &&
           (tracks[number].latest == NO_ROW || layout->time[tracks[number].latest] < layout->time[end]))
        number = tracks[number].next;
    return number == NO_ROW ? NO_ROW : tracks[number].latest;
}

/* Most ties are a slice with the ends of its arrows, and already in order. */
static void order_tie(struct arranger *arranger, struct sort_item *items, size_t count)
{
    bool is_ordered = true;
    for (size_t i = 0; i < count; i++) {
        items[i].key = ~signed_key(arranger->layout.duration[items[i].row]);
        is_ordered &= !i || items[i - 1].key <= items[i].key;
    }
    if (!is_ordered)
        sort_items(arranger->profile->memory, items, count);
}

static void sweep(struct arranger *arranger)
{
    struct sort_item *items = arranger->items;
    sort_items(arranger->profile->memory, items, arranger->count);
    for (size_t first = 0, end; first < arranger->count; first = end) {
        end = end_of_key(items, arranger->count, first);
        if (end - first > 1)
            order_tie(arranger, items + first, end - first);
        for (size_t i = first; i < end; i++) {
            row_id mark = items[i].row;
            if (arranger->layout.duration[mark] != SEEKS_SLICE) {
                place_slice(&arranger->layout, mark);
                continue;
            }
            arranger->slices[mark] = find_slice(&arranger->layout, mark);
            arranger->layout.track[mark] = NO_ROW;
        }
    }
}

/* Perfetto drops an arrow that points back in time, as one can where the device's clock is a little behind. */
static void add_arrow(struct arranger *arranger, const struct series *ends, row_id start, row_id end)
{
    struct layout *layout = &arranger->layout;
    row_id from = arranger->slices[start], to = arranger->slices[end];
    if (from == NO_ROW || to == NO_ROW)
        return;
    if (layout->time[to] < layout->time[from] && layout->time[to] + layout->duration[to] <= layout->time[from])
        layout->backward_arrows++;
    else
        layout->arrows[layout->arrow_count++] = (struct arrow){from, to, (uint32_t)(ends - layout->series)};
}

/* Lists the drawn marks of a series by the id of their arrow. */
static size_t marks_by_id(const struct arranger *arranger, const struct series *series, struct sort_item *items)
{
    const struct profile *profile = arranger->profile;
    struct value id = value_bind(profile, series->view->rows.table, series->event->id.value);
    struct rows all = {.profile = profile, .total = series->count};
    size_t count = 0;
    for (size_t first = 0; first < all.total; first += BATCH_ROWS) {
        row_id batch[BATCH_ROWS];
        int64_t ids[BATCH_ROWS];
        size_t in_batch = rows_batch(&all, first, batch);
        value_fetch(&id, batch, in_batch, ids);
        for (size_t i = 0; i < in_batch; i++)
            if (arranger->slices[series->first + batch[i]] != NO_ROW)
                items[count++] = (struct sort_item){(uint64_t)ids[i], series->first + batch[i]};
    }
    sort_items(profile->memory, items, count);
    return count;
}

/* Each end gets an arrow of its own, because in Perfetto the first end with an id closes it for the others. */
static void join_by_id(struct arranger *arranger, const struct series *starts, const struct series *ends)
{
    struct sort_item *from = arranger->items;
    size_t from_count = marks_by_id(arranger, starts, from);
    struct sort_item *to = from + from_count;
    size_t to_count = marks_by_id(arranger, ends, to);
    for (size_t f = 0, t = 0; t < to_count; t++) {
        while (f < from_count && from[f].key < to[t].key)
            f++;
        if (f < from_count && from[f].key == to[t].key)
            add_arrow(arranger, ends, from[f].row, to[t].row);
    }
}

static void join_arrows(struct arranger *arranger)
{
    struct layout *layout = &arranger->layout;
    if (!layout->series_count)
        return;
    const struct series *all = layout->series, *behind = all + layout->series_count;
    size_t capacity = 0;
    for (const struct series *ends = all; ends < behind; ends++) {
        for (const struct series *starts = all; ends->event->phase == 'f' && starts < behind; starts++) {
            if (starts->event->phase != 's' || !text_equal(starts->event->category, ends->event->category))
                continue;
            layout->arrows = memory_grow(arranger->profile->memory, layout->arrows, &capacity,
                                         layout->arrow_count + ends->count, sizeof *layout->arrows);
            if (starts->view != ends->view)
                join_by_id(arranger, starts, ends);
            for (row_id row = 0; starts->view == ends->view && row < ends->count; row++)
                add_arrow(arranger, ends, starts->first + row, ends->first + row);
        }
    }
}

struct layout layout_views(const struct profile *profile, const struct trace_view *views, const struct job_host *clock)
{
    struct memory *memory = profile->memory;
    struct arranger arranger = {{.tracks = tracks_empty(profile), .earliest = INT64_MAX}, profile, .clock = clock};
    struct layout *layout = &arranger.layout;
    list_series(layout, profile, views);
    layout->time = ALLOCATE(memory, int64_t, layout->mark_count);
    layout->duration = ALLOCATE(memory, int64_t, layout->mark_count);
    layout->track = no_rows(memory, layout->mark_count);
    arranger.slices = no_rows(memory, layout->mark_count);
    arranger.items = ALLOCATE(memory, struct sort_item, layout->mark_count);
    for (const struct trace_view *view = views; view->rows.table; view++)
        if (!view->events[0].phase)
            name_lanes(&layout->tracks, view);
    for (size_t i = 0; i < layout->series_count; i++)
        add_marks(&arranger, &layout->series[i]);
    sweep(&arranger);
    join_arrows(&arranger);
    memory_free(memory, arranger.items);
    memory_free(memory, arranger.slices);
    return *layout;
}

void layout_free(struct layout *layout)
{
    const void *blocks[] = {layout->series, layout->time, layout->duration, layout->track, layout->arrows};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        memory_free(layout->tracks.profile->memory, blocks[i]);
    tracks_free(&layout->tracks);
}
