/*
 * Makes iterations of the marks of compiled graphs, for each model on each device.
 *
 * A run of a model is marks 0 ... 1, and each loop within it is 2 (forward), 3 (backward done), 4 (end). Streams run
 * ahead of each other, so the next loop's 2 may come before this loop's 4. The marks are therefore first dealt into
 * groups, one for each loop: a 0 opens a group, and a 2, 3 or 4 joins the oldest group that has not got so far.
 *
 *     by time   0 2 3 2' 4 3' 4' 1        in groups   [0 2 3 4] [2' 3' 4'] 1
 *
 * Read in that order, an iteration lasts from a 0, or from the 4 before it, to a 4; or to a 1 if the run has no loops.
 * Here they are 0 to 4, and 4 to 4'. One that never ends is dropped.
 */
#include "analyse/input/cann/graphs/marks.h"
#include "analyse/model/passes.h"
#include "analyse/model/sort.h"

#define FIRST_LANE 70000

/* Groups before `oldest` are closed. No cursor ever moves back, so dealing takes linear time. */
struct groups {
    uint8_t *reached;
    bool *starts_run;
    size_t count, oldest;
    size_t short_of[MARK_ITERATION_END + 1]; /* the oldest group that may not have reached each mark */
};

static size_t oldest_short_of(struct groups *groups, unsigned mark)
{
    size_t *group = &groups->short_of[mark];
    *group = MAX(*group, groups->oldest);
    while (*group < groups->count && groups->reached[*group] >= mark)
        ++*group;
    return *group;
}

static void close_run(struct groups *groups)
{
    for (bool has_start = false; groups->oldest < groups->count; groups->oldest++) {
        if (groups->starts_run[groups->oldest] && has_start)
            return;
        has_start |= groups->starts_run[groups->oldest];
    }
}

/* Group n has the place 2n + 1, and a model's end lies between two groups. False if no group can take the mark. */
static bool deal(struct groups *groups, unsigned mark, uint64_t *place)
{
    if (mark == MARK_MODEL_END) {
        close_run(groups);
        *place = 2 * groups->oldest;
        return true;
    }
    size_t group = mark == MARK_MODEL_START   ? groups->count
                   : mark >= FIRST_INPUT_MARK ? groups->count - (groups->count > groups->oldest)
                                              : oldest_short_of(groups, MIN(mark, MARK_ITERATION_END));
    *place = 2 * group + 1;
    if (mark > MARK_ITERATION_END)
        return group < groups->count;
    if (group == groups->count)
        groups->starts_run[groups->count++] = mark == MARK_MODEL_START;
    groups->reached[group] = (uint8_t)mark;
    return true;
}

/* Returns how many marks are left. */
static size_t order_by_group(const struct profile *profile, struct sort_item *items, size_t count)
{
    struct memory *memory = profile->memory;
    struct groups groups = {.reached = ALLOCATE(memory, uint8_t, count), .starts_run = ALLOCATE(memory, bool, count)};
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t place;
        if (deal(&groups, profile->graph_mark->mark[items[i].row], &place))
            items[kept++] = (struct sort_item){place, items[i].row};
    }
    sort_items(memory, items, kept);
    memory_free(memory, groups.reached);
    memory_free(memory, groups.starts_run);
    return kept;
}

static row_id open_iteration(struct profile *profile, row_id mark, int64_t number, bool is_range)
{
    const struct graph_mark_table *marks = profile->graph_mark;
    uint32_t model = marks->model[mark], lane = FIRST_LANE + model;
    return iteration_add(
        profile->iteration,
        (struct iteration_row){.start = marks->time[mark],
                               .end = NO_INTEGER,
                               .forward_start = NO_INTEGER,
                               .backward_end = NO_INTEGER,
                               .number = number,
                               .device = marks->device[mark],
                               .model = model,
                               .lane = lane,
                               .lane_name = strings_printf(profile->strings, "Step Trace(Model ID:%u)", model),
                               .flow =
                                   strings_printf(profile->strings, "Data_aug Bound %u_%u",
                                                  layer_pid(profile->facts, LAYER_HARDWARE, marks->device[mark]), lane),
                               .is_range = is_range});
}

/* Notes in `owners`, by mark, the iteration of each all-reduce and GetNext mark. */
static void read_model(struct profile *profile, const struct sort_item *items, size_t count, row_id *owners)
{
    const struct graph_mark_table *marks = profile->graph_mark;
    struct iteration_table *iterations = profile->iteration;
    enum { IDLE, RUNNING, BETWEEN_LOOPS } state = IDLE;
    row_id first = iterations->count, latest = NO_ROW;
    for (size_t i = 0; i < count; i++) {
        row_id row = items[i].row;
        unsigned mark = marks->mark[row];
        if (mark == MARK_MODEL_START) {
            if (state == IDLE)
                latest = open_iteration(profile, row, iterations->count - first + 1, false);
            else if (state == BETWEEN_LOOPS)
                iterations->start[latest] = marks->time[row];
            state = RUNNING;
        } else if (mark == MARK_ITERATION_END && state != IDLE) {
            iterations->end[latest] = marks->time[row];
            latest = open_iteration(profile, row, iterations->count - first + 1, false);
            state = BETWEEN_LOOPS;
        } else if (mark == MARK_MODEL_END && state == RUNNING) {
            iterations->end[latest] = marks->time[row];
            state = IDLE;
        } else if (mark == MARK_FORWARD_START && state != IDLE && iterations->forward_start[latest] == NO_INTEGER) {
            iterations->forward_start[latest] = marks->time[row];
        } else if (mark == MARK_BACKWARD_END && state != IDLE && iterations->forward_start[latest] != NO_INTEGER) {
            iterations->backward_end[latest] = marks->time[row];
        } else if (mark >= FIRST_REDUCE_MARK) {
            owners[row] = latest;
        }
    }
}

/* The graphs' marks by device, model and time; or the program's by device, index and time. The caller frees them. */
static struct sort_item *marks_in_series(const struct profile *profile, bool of_ranges, size_t *count)
{
    const struct graph_mark_table *marks = profile->graph_mark;
    row_id *order = rows_by_integer(profile->memory, marks->time, marks->count);
    struct sort_item *items = ALLOCATE(profile->memory, struct sort_item, marks->count);
    *count = 0;
    for (row_id i = 0; i < marks->count; i++) {
        row_id row = order[i];
        uint32_t series = of_ranges ? (uint32_t)marks->index[row] : marks->model[row];
        if ((marks->mark[row] >= MARK_STEP_START) == of_ranges)
            items[(*count)++] = (struct sort_item){key_of_pair(marks->device[row], series), row};
    }
    sort_items(profile->memory, items, *count);
    memory_free(profile->memory, order);
    return items;
}

static void read_models(struct profile *profile, row_id *owners)
{
    size_t count;
    struct sort_item *items = marks_in_series(profile, false, &count);
    for (size_t first = 0, end; first < count; first = end) {
        end = end_of_key(items, count, first);
        read_model(profile, items + first, order_by_group(profile, items + first, end - first), owners);
    }
    memory_free(profile->memory, items);
}

static void read_ranges(struct profile *profile)
{
    const struct graph_mark_table *marks = profile->graph_mark;
    size_t count;
    struct sort_item *items = marks_in_series(profile, true, &count);
    for (size_t first = 0, end; first < count; first = end) {
        end = end_of_key(items, count, first);
        row_id opening = items[first].row, closing = items[end - 1].row;
        if (end - first == 2 && marks->mark[opening] == MARK_STEP_START && marks->mark[closing] == MARK_STEP_END) {
            row_id range = open_iteration(profile, opening, marks->index[opening], true);
            profile->iteration->end[range] = marks->time[closing];
        }
    }
    memory_free(profile->memory, items);
}

static void drop_unfinished(struct profile *profile, row_id *owners)
{
    struct iteration_table *iterations = profile->iteration;
    row_id *kept = ALLOCATE(profile->memory, row_id, iterations->count), count = 0;
    row_id *moved = no_rows(profile->memory, iterations->count);
    for (row_id row = 0; row < iterations->count; row++) {
        if (iterations->end[row] > iterations->start[row]) {
            moved[row] = count;
            kept[count++] = row;
        }
    }
    for (row_id mark = 0; mark < profile->graph_mark->count; mark++)
        owners[mark] = owners[mark] == NO_ROW ? NO_ROW : moved[owners[mark]];
    table_select(&iterations->any, kept, count);
    memory_free(profile->memory, kept);
    memory_free(profile->memory, moved);
}

static void measure_data_waits(struct profile *profile)
{
    struct iteration_table *iterations = profile->iteration;
    row_id *order = rows_by_integer(profile->memory, iterations->end, iterations->count);
    sort_rows_by_id(profile->memory, order, iterations->count, iterations->device);
    int64_t *ends = ALLOCATE(profile->memory, int64_t, iterations->count);
    for (row_id i = 0, first = 0; i < iterations->count; i++) {
        row_id row = order[i];
        first = iterations->device[row] == iterations->device[order[first]] ? first : i;
        ends[i] = iterations->end[row];
        int64_t forward = iterations->forward_start[row], backward = iterations->backward_end[row];
        size_t earlier = forward == NO_INTEGER ? 0 : count_at_most(ends + first, i - first, forward - 1);
        iterations->data_wait[row] = earlier ? forward - ends[first + earlier - 1] : 0;
        iterations->flow_start[row] = backward == NO_INTEGER ? NO_INTEGER : backward + iterations->data_wait[row] / 2;
        iterations->in_session[row] = iterations->start[row] >= profile->facts->start;
    }
    memory_free(profile->memory, order);
    memory_free(profile->memory, ends);
}

/* An odd mark ends what the mark before it began, if that is of its kind, on its stream and in its iteration. */
static void pair_marks(struct profile *profile, const row_id *owners, bool of_reduces)
{
    const struct graph_mark_table *marks = profile->graph_mark;
    row_id *order = rows_by_integer(profile->memory, marks->time, marks->count), open = NO_ROW;
    sort_rows_by_id(profile->memory, order, marks->count, marks->stream);
    sort_rows_by_id(profile->memory, order, marks->count, owners);
    for (row_id i = 0; i < marks->count && owners[order[i]] != NO_ROW; i++) {
        row_id row = order[i], owner = owners[row], opening = open;
        if ((marks->mark[row] < FIRST_INPUT_MARK) != of_reduces)
            continue;
        open = marks->mark[row] % 2 ? NO_ROW : row;
        if (open != NO_ROW || opening == NO_ROW || owners[opening] != owner ||
            marks->stream[opening] != marks->stream[row] || marks->time[opening] < profile->facts->start)
            continue;
        int64_t start = marks->time[opening], end = marks->time[row];
        if (of_reduces) {
            string_id name =
                strings_printf(profile->strings, "Reduce_%lld_%u", (long long)profile->iteration->number[owner],
                               profile->iteration_reduce->count);
            iteration_reduce_add(profile->iteration_reduce, (struct iteration_reduce_row){start, end, owner, name});
        } else {
            iteration_input_add(profile->iteration_input, (struct iteration_input_row){start, end, owner});
        }
    }
    memory_free(profile->memory, order);
}

void link_iterations(struct profile *profile)
{
    row_id *owners = no_rows(profile->memory, profile->graph_mark->count);
    read_models(profile, owners);
    read_ranges(profile);
    drop_unfinished(profile, owners);
    measure_data_waits(profile);
    pair_marks(profile, owners, true);
    pair_marks(profile, owners, false);
    memory_free(profile->memory, owners);
}
