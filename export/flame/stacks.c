/* The operators' call stacks as the vendor's folded lines, and the flame graphs of host and kernel time. */
#include "export/core/functions.h"
#include "export/flame/flamegraph.h"

static bool write_folded(const struct profile *profile, const int64_t *weights, struct sink *sink, struct error *error)
{
    struct buffer out = {.memory = profile->memory};
    bool written = true;
    for (row_id row = 0; written && row < profile->folded_stack->count; row++) {
        if (weights[row] <= 0)
            continue;
        buffer_add_text(&out, text_of(profile, profile->folded_stack->stack[row]));
        buffer_add_text(&out, " ");
        buffer_add_integer(&out, weights[row]);
        buffer_add_text(&out, "\n");
        written = out.length < 256 * KIB || sink_drain(sink, &out, error);
    }
    written = written && sink_drain(sink, &out, error);
    buffer_free(&out);
    return written;
}

struct destination {
    struct sink *sink;
    struct error *error;
};

static bool write_bytes(void *context, const char *bytes, size_t length)
{
    const struct destination *destination = context;
    return sink_write(destination->sink, bytes, length, destination->error);
}

static bool has_several_threads(const struct call_path_table *paths)
{
    size_t count = 0;
    for (row_id row = 0; row < paths->count; row++)
        count += paths->caller[row] == NO_ROW && paths->name[row] != NO_STRING;
    return count > 1;
}

/* What rounding takes from one path goes to the next, so that the total is right to a microsecond. */
static bool write_graph(const struct profile *profile, const int64_t *times, const char *title, bool shows_threads,
                        struct sink *sink, struct error *error)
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
    error_set(error, "cannot draw %s", sink->name);
    bool written =
        !has_time || flamegraph_write(profile->memory, &(struct flamegraph){title, "us", stacks, paths->count, 0},
                                      write_bytes, &(struct destination){sink, error});
    memory_free(profile->memory, stacks);
    return written;
}

bool write_host_stacks(const struct profile *profile, struct sink *sink, struct error *error)
{
    return write_folded(profile, profile->folded_stack->host_us, sink, error);
}

bool write_device_stacks(const struct profile *profile, struct sink *sink, struct error *error)
{
    return write_folded(profile, profile->folded_stack->device_us, sink, error);
}

bool write_host_flame_graph(const struct profile *profile, struct sink *sink, struct error *error)
{
    return write_graph(profile, profile->call_path->host_time, "Host time in Python functions and operators",
                       has_several_threads(profile->call_path), sink, error);
}

bool write_device_flame_graph(const struct profile *profile, struct sink *sink, struct error *error)
{
    return write_graph(profile, profile->call_path->kernel_time, "Kernel time, without collectives, copies and waits",
                       false, sink, error);
}
