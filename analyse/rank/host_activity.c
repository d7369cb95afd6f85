#include "analyse/rank/host_activity.h"

#include "analyse/base/files.h"
#include "analyse/model/code_place.h"
#include "analyse/model/sort.h"

#define NOTHING UINT32_MAX

/* The innermost of some nested spans, from each of a rising series of times on. */
struct track {
    int64_t *times;
    uint32_t *values;
    size_t count, time_capacity, value_capacity;
    struct open_span {
        int64_t end;
        uint32_t value;
    } * open;
    size_t depth, open_capacity;
};

/* Frames are listed as they return, so `functions` is built backwards and holds negated times. */
struct thread_tracks {
    struct track ops, functions;
};

struct host_activity {
    const struct profile *profile;
    uint32_t main_thread;
    struct key_map thread_numbers, function_names, source_lines;
    struct thread_tracks *threads;
    size_t capacity;
};

static void track_change(struct memory *memory, struct track *track, int64_t time, uint32_t value)
{
    if (track->count && time <= track->times[track->count - 1]) {
        track->values[track->count - 1] = value;
        return;
    }
    if (track->count == MIN(track->time_capacity, track->value_capacity)) {
        track->times = memory_grow(memory, track->times, &track->time_capacity, track->count + 1, sizeof(int64_t));
        track->values = memory_grow(memory, track->values, &track->value_capacity, track->count + 1, sizeof(uint32_t));
    }
    track->times[track->count] = time;
    track->values[track->count++] = value;
}

static void track_close_until(struct memory *memory, struct track *track, int64_t time)
{
    while (track->depth && track->open[track->depth - 1].end <= time) {
        int64_t end = track->open[--track->depth].end;
        track_change(memory, track, end, track->depth ? track->open[track->depth - 1].value : NOTHING);
    }
}

/* Spans come by start, the outer first. */
static void track_enter(struct memory *memory, struct track *track, int64_t start, int64_t end, uint32_t value)
{
    track_close_until(memory, track, start);
    if (track->depth == track->open_capacity)
        track->open = memory_grow(memory, track->open, &track->open_capacity, track->depth + 1, sizeof *track->open);
    track->open[track->depth++] = (struct open_span){end, value};
    track_change(memory, track, start, value);
}

static struct thread_tracks *tracks_of(struct host_activity *activity, uint32_t thread)
{
    size_t known = activity->thread_numbers.count, number = key_map_number(&activity->thread_numbers, thread);
    if (number == known) {
        activity->threads = memory_grow(activity->profile->memory, activity->threads, &activity->capacity, known + 1,
                                        sizeof *activity->threads);
        memset(&activity->threads[number], 0, sizeof *activity->threads);
    }
    return &activity->threads[number];
}

/* NO_STRING unless the frame is of the user's own code. */
static string_id name_user_function(const struct profile *profile, string_id frame)
{
    struct code_place place;
    if (!read_code_place(text_of(profile, frame), &place) || !place.is_users)
        return NO_STRING;
    const char *slash = memrchr(place.file.at, '/', span_length(place.file)), *file = slash ? slash + 1 : place.file.at;
    return strings_printf(profile->strings, "%s (%.*s:%lld)", place.function.at, (int)(place.file.end - file), file,
                          (long long)place.line);
}

string_id users_line(const struct profile *profile, struct key_map *known, row_id op)
{
    const struct stack_node_table *nodes = profile->stack_node;
    row_id innermost = op == NO_ROW ? NO_ROW : profile->op_stack->node[op];
    row_id node = innermost == NO_ROW ? NO_ROW : nodes->user_node[innermost];
    if (node == NO_ROW)
        return NO_STRING;
    string_id *line = key_map_at(known, node);
    if (*line == KEY_ABSENT)
        *line = strings_printf(profile->strings, "%s:%lld", path_name(text_of(profile, nodes->file[node])),
                               (long long)nodes->line[node]);
    return *line;
}

string_id source_line_of(struct host_activity *activity, row_id op)
{
    return users_line(activity->profile, &activity->source_lines, op);
}

/* Operators have a namespace. What has none is a range that the user or PyTorch named, and is looked into. */
static void add_ops(struct host_activity *activity, struct interval window)
{
    const struct profile *profile = activity->profile;
    const struct op_table *ops = profile->op;
    struct key_map range_names = {.memory = profile->memory};
    bool *is_open = ALLOCATE(profile->memory, bool, ops->count);
    /* A step, or a range around one, says nothing about a moment within it. */
    for (row_id step = 0; step < profile->step->count; step++)
        for (row_id op = profile->step->op[step]; op != NO_ROW && !is_open[op]; op = profile->op_node->parent[op])
            is_open[op] = true;
    for (row_id op = 0; op < ops->count && ops->start[op] <= window.end; op++) {
        row_id parent = profile->op_node->parent[op];
        if (is_open[op] || ops->end[op] < window.start || (parent != NO_ROW && !is_open[parent]))
            continue;
        uint32_t *is_range = key_map_at(&range_names, ops->name[op]);
        if (*is_range == KEY_ABSENT)
            *is_range = !strstr(text_of(profile, ops->name[op]), "::");
        is_open[op] = *is_range;
        track_enter(profile->memory, &tracks_of(activity, ops->thread[op])->ops, ops->start[op], ops->end[op], op);
    }
    memory_free(profile->memory, is_open);
    key_map_free(&range_names);
}

static void add_functions(struct host_activity *activity, struct interval window)
{
    const struct profile *profile = activity->profile;
    const struct frame_table *frames = profile->frame;
    for (row_id frame = frames->count; frame--;) {
        if (frames->start[frame] > window.end || frames->end[frame] < window.start)
            continue;
        string_id *name = key_map_at(&activity->function_names, frames->name[frame]);
        if (*name == KEY_ABSENT)
            *name = name_user_function(profile, frames->name[frame]);
        if (*name != NO_STRING)
            track_enter(profile->memory, &tracks_of(activity, frames->thread[frame])->functions, -frames->end[frame],
                        -frames->start[frame], *name);
    }
}

struct host_activity *host_activity_of(const struct profile *profile, uint32_t main_thread, struct interval window)
{
    const struct key_map empty = {.memory = profile->memory};
    struct host_activity *activity = ALLOCATE(profile->memory, struct host_activity, 1);
    *activity = (struct host_activity){profile, main_thread, empty, empty, empty, NULL, 0};
    add_ops(activity, window);
    add_functions(activity, window);
    for (size_t i = 0; i < activity->thread_numbers.count; i++) {
        track_close_until(profile->memory, &activity->threads[i].ops, INT64_MAX);
        track_close_until(profile->memory, &activity->threads[i].functions, INT64_MAX);
    }
    return activity;
}

static void fill_moment(const struct thread_tracks *tracks, int64_t time, struct host_moment *moment)
{
    if (moment->op == NO_ROW) {
        size_t passed = count_at_most(tracks->ops.times, tracks->ops.count, time);
        moment->op = passed ? tracks->ops.values[passed - 1] : NO_ROW;
        if (passed < tracks->ops.count)
            moment->until = MIN(moment->until, tracks->ops.times[passed]);
    }
    size_t later = moment->function ? 0 : count_at_most(tracks->functions.times, tracks->functions.count, -time - 1);
    if (later) {
        moment->function =
            tracks->functions.values[later - 1] == NOTHING ? NO_STRING : tracks->functions.values[later - 1];
        moment->until = MIN(moment->until, -tracks->functions.times[later - 1]);
    }
}

struct host_moment host_moment_at(struct host_activity *activity, uint32_t thread, int64_t time)
{
    struct host_moment moment = {NO_ROW, NO_STRING, INT64_MAX};
    fill_moment(tracks_of(activity, thread), time, &moment);
    if (thread != activity->main_thread)
        fill_moment(tracks_of(activity, activity->main_thread), time, &moment);
    return moment;
}

struct intervals gc_pauses_of(const struct profile *profile)
{
    const struct gc_pause_table *pauses = profile->gc_pause;
    struct intervals set = {.memory = profile->memory};
    row_id *order = rows_by_integer(profile->memory, pauses->start, pauses->count);
    for (size_t i = 0; i < pauses->count; i++)
        intervals_add(&set, pauses->start[order[i]], pauses->end[order[i]]);
    memory_free(profile->memory, order);
    return set;
}

static void track_free(struct memory *memory, struct track *track)
{
    memory_free(memory, track->times);
    memory_free(memory, track->values);
    memory_free(memory, track->open);
}

void host_activity_free(struct host_activity *activity)
{
    struct memory *memory = activity->profile->memory;
    for (size_t i = 0; i < activity->thread_numbers.count; i++) {
        track_free(memory, &activity->threads[i].ops);
        track_free(memory, &activity->threads[i].functions);
    }
    key_map_free(&activity->thread_numbers);
    key_map_free(&activity->function_names);
    key_map_free(&activity->source_lines);
    memory_free(memory, activity->threads);
    memory_free(memory, activity);
}
