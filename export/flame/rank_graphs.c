#include "export/flame/rank_graphs.h"

#include "export/core/functions.h"

#include <inttypes.h>

static bool has_several_threads(const struct call_path_table *paths)
{
    size_t count = 0;
    for (row_id row = 0; row < paths->count; row++)
        count += paths->caller[row] == NO_ROW && paths->name[row] != NO_STRING;
    return count > 1;
}

/* What rounding takes from one path goes to the next, so that the total is right to a microsecond. */
static struct flamegraph graph_of_paths(const struct profile *profile, const int64_t *times, const char *title,
                                        bool shows_threads)
{
    const struct call_path_table *paths = profile->call_path;
    struct flame_stack *stacks = ALLOCATE(profile->memory, struct flame_stack, paths->count);
    uint64_t carry = 500;
    bool has_time = false;
    for (row_id row = 0; row < paths->count; row++) {
        const struct string *name = strings_get(profile->strings, paths->name[row]);
        bool is_root = paths->caller[row] == NO_ROW;
        carry += (uint64_t)MAX(times[row], 0);
        stacks[row] =
            (struct flame_stack){name->text[SPELL_PLAIN], is_root && !shows_threads ? 0 : name->length[SPELL_PLAIN],
                                 carry / 1000, is_root ? 0 : (size_t)paths->caller[row] + 1};
        has_time |= stacks[row].weight > 0;
        carry %= 1000;
    }
    return (struct flamegraph){title, "us", stacks, has_time ? paths->count : 0, 0};
}

static struct flamegraph graph_of_samples(const struct profile *profile)
{
    const struct perf_stack_table *rows = profile->perf_stack;
    struct flame_stack *stacks = ALLOCATE(profile->memory, struct flame_stack, rows->count);
    bool has_periods = false;
    for (row_id row = 0; row < rows->count; row++) {
        const struct string *stack = strings_get(profile->strings, rows->stack[row]);
        stacks[row] =
            (struct flame_stack){stack->text[SPELL_PLAIN], stack->length[SPELL_PLAIN], (uint64_t)rows->weight[row], 0};
        has_periods |= rows->samples[row] != NO_INTEGER && rows->samples[row] != rows->weight[row];
    }
    unsigned decimals = rows->count ? rows->decimals[0] : 0;
    const char *unit = decimals ? "units" : has_periods ? "events" : "samples";
    return (struct flamegraph){"CPU samples", unit, stacks, rows->count, decimals};
}

struct flamegraph rank_graph_of(const struct profile *profile, enum rank_graph which)
{
    const struct call_path_table *paths = profile->call_path;
    struct flamegraph graph;
    if (which == GRAPH_HOST)
        graph = graph_of_paths(profile, paths->host_time, "Host time in Python functions and operators",
                               has_several_threads(paths));
    else if (which == GRAPH_NPU)
        graph =
            graph_of_paths(profile, paths->kernel_time, "Kernel time, without collectives, copies and waits", false);
    else
        graph = graph_of_samples(profile);
    if (profile->facts && profile->facts->rank >= 0)
        graph.title = text_of(
            profile, strings_printf(profile->strings, "Rank %" PRId64 ": %s", profile->facts->rank, graph.title));
    return graph;
}

void rank_graph_free(const struct profile *profile, struct flamegraph *graph)
{
    memory_free(profile->memory, (void *)graph->stacks);
}

struct destination {
    struct sink *sink;
    struct error *error;
};

static bool write_to_sink(void *context, const char *bytes, size_t length)
{
    const struct destination *destination = context;
    return sink_write(destination->sink, bytes, length, destination->error);
}

bool write_rank_graph(const struct profile *profile, enum rank_graph which, struct sink *sink, struct error *error)
{
    struct flamegraph graph = rank_graph_of(profile, which);
    bool written = !graph.stack_count ||
                   flamegraph_write(profile->memory, &graph, write_to_sink, &(struct destination){sink, error});
    rank_graph_free(profile, &graph);
    return written;
}

bool write_host_flame_graph(const struct profile *profile, struct sink *sink, struct error *error)
{
    return write_rank_graph(profile, GRAPH_HOST, sink, error);
}

bool write_device_flame_graph(const struct profile *profile, struct sink *sink, struct error *error)
{
    return write_rank_graph(profile, GRAPH_NPU, sink, error);
}
