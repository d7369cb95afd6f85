#include "export/trace/trace_lanes.h"

#include "analyse/base/escape.h"

struct trace_lanes trace_lanes_empty(struct memory *memory)
{
    return (struct trace_lanes){{.memory = memory}, {.memory = memory}};
}

void trace_lanes_free(struct trace_lanes *lanes)
{
    key_map_free(&lanes->processes);
    key_map_free(&lanes->threads);
}

void lane_declare(const struct trace_view *view, struct table_set *reads)
{
    const struct lane *lane = &view->lane;
    const char *values[] = {lane->pid, lane->device, lane->thread, lane->thread_name.value, lane->thread_order};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        value_declare(view->rows.table, values[i], reads);
}

struct value lane_pid(const struct profile *profile, const struct trace_view *view)
{
    const struct lane *lane = &view->lane;
    if (lane->pid)
        return value_bind(profile, view->rows.table, lane->pid);
    /* The device fills the lowest bits: it is added, by taking away the negated rest. */
    struct value pid = value_bind(profile, view->rows.table, lane->device ? lane->device : "0");
    pid.combination = '-';
    pid.right =
        (struct operand){.constant = -(int64_t)layer_pid(profile->facts, lane->layer, lane->device ? 0 : HOST_DEVICE)};
    return pid;
}

struct value lane_thread(const struct profile *profile, const struct trace_view *view)
{
    return value_bind(profile, view->rows.table, view->lane.thread ? view->lane.thread : "0");
}

int64_t value_at(const struct value *value, row_id row)
{
    int64_t bits;
    value_fetch(value, &row, 1, &bits);
    return bits;
}

const char *lane_process_name(const struct profile *profile, const struct trace_view *view)
{
    if (has_trait(profile, TRAIT_GPU) && (view->lane.layer == LAYER_HARDWARE || view->lane.layer == LAYER_CANN))
        return view->lane.layer == LAYER_HARDWARE ? "GPU Hardware" : "GPU Runtime";
    return text_equal(view->lane.process, "$process") ? profile->facts->process_name : view->lane.process;
}

string_id lane_thread_name(const struct profile *profile, const struct trace_view *view, row_id row)
{
    const struct cell *cell = &view->lane.thread_name;
    struct value name = cell_bind(profile, view->rows.table, cell);
    int64_t bits = value_at(&name, row);
    const char *prefix = cell->prefix ? cell->prefix : "";
    if (bits == NO_INTEGER)
        return intern(profile, prefix);
    if (name.type == VALUE_STRING)
        return strings_printf(profile->strings, "%s%s", prefix, text_of(profile, (string_id)bits));
    return strings_printf(profile->strings, "%s%lld", prefix, (long long)bits);
}

int64_t lane_thread_order(const struct profile *profile, const struct trace_view *view, row_id row)
{
    const char *own = view->lane.thread_order;
    struct value order = own ? value_bind(profile, view->rows.table, own) : lane_thread(profile, view);
    return value_at(&order, row);
}

/* Leaves the event open behind the key of its one argument. */
static void begin_event(struct buffer *out, const char *name, int64_t pid, int64_t thread, const char *argument)
{
    buffer_add_text(out, ", {\"ph\": \"M\", \"name\": \"");
    buffer_add_text(out, name);
    buffer_add_text(out, "\", \"pid\": ");
    buffer_add_integer(out, pid);
    buffer_add_text(out, ", \"tid\": ");
    buffer_add_integer(out, thread);
    buffer_add_text(out, ", \"args\": {\"");
    buffer_add_text(out, argument);
    buffer_add_text(out, "\": ");
}

/* Ends the event with a text and, if there is one, a number behind it. */
static void end_with_text(struct buffer *out, const char *text, int64_t number)
{
    buffer_add_text(out, "\"");
    escape_json(out, text, strlen(text));
    if (number != NO_INTEGER)
        buffer_add_integer(out, number);
    buffer_add_text(out, "\"}}");
}

static void end_with_number(struct buffer *out, int64_t number)
{
    buffer_add_integer(out, number);
    buffer_add_text(out, "}}");
}

static void announce_process(const struct profile *profile, const struct trace_view *view, row_id row, int64_t pid,
                             struct buffer *out)
{
    const struct lane *lane = &view->lane;
    if (lane->process) {
        begin_event(out, "process_name", pid, 0, "name");
        end_with_text(out, lane_process_name(profile, view), NO_INTEGER);
    }
    struct value device = value_bind(profile, view->rows.table, lane->device ? lane->device : "");
    begin_event(out, "process_labels", pid, 0, "labels");
    end_with_text(out, !lane->device ? "CPU" : has_trait(profile, TRAIT_GPU) ? "GPU " : "NPU ", value_at(&device, row));
    begin_event(out, "process_sort_index", pid, 0, "sort_index");
    end_with_number(out, lane->layer);
}

static void announce_thread(const struct profile *profile, const struct trace_view *view, row_id row, int64_t pid,
                            int64_t thread, struct buffer *out)
{
    begin_event(out, "thread_name", pid, thread, "name");
    end_with_text(out, text_of(profile, lane_thread_name(profile, view, row)), NO_INTEGER);
    begin_event(out, "thread_sort_index", pid, thread, "sort_index");
    end_with_number(out, lane_thread_order(profile, view, row));
}

static bool is_new(struct key_map *seen, uint64_t key)
{
    size_t before = seen->count;
    key_map_at(seen, key);
    return seen->count > before;
}

void trace_lanes_announce(struct trace_lanes *lanes, const struct trace_view *view, const struct rows *rows,
                          struct buffer *out)
{
    const struct profile *profile = rows->profile;
    struct value pid = lane_pid(profile, view), thread = lane_thread(profile, view);
    bool names_threads = view->lane.thread_name.value;
    for (size_t first = 0; first < rows->total; first += BATCH_ROWS) {
        row_id batch[BATCH_ROWS];
        int64_t pids[BATCH_ROWS], threads[BATCH_ROWS] = {0};
        size_t count = rows_batch(rows, first, batch);
        value_fetch(&pid, batch, count, pids);
        if (names_threads)
            value_fetch(&thread, batch, count, threads);
        for (size_t i = 0; i < count; i++) {
            if (i && pids[i] == pids[i - 1] && threads[i] == threads[i - 1])
                continue;
            if (is_new(&lanes->processes, (uint64_t)pids[i]))
                announce_process(profile, view, batch[i], pids[i], out);
            if (names_threads && is_new(&lanes->threads, key_of_pair((uint32_t)pids[i], (uint32_t)threads[i])))
                announce_thread(profile, view, batch[i], pids[i], threads[i], out);
        }
    }
}
