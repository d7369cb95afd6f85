/* The operators' call stacks by host and by device self time, as folded lines and as flame graphs. */
#include "export/flamegraph.h"
#include "export/functions.h"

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

static bool write_graph(const struct profile *profile, const int64_t *weights, const char *title, struct sink *sink,
                        struct error *error)
{
    const struct folded_stack_table *table = profile->folded_stack;
    struct flame_stack *stacks = ALLOCATE(profile->memory, struct flame_stack, table->count);
    size_t count = 0;
    for (row_id row = 0; row < table->count; row++) {
        const struct string *text = strings_get(profile->strings, table->stack[row]);
        if (weights[row] > 0)
            stacks[count++] =
                (struct flame_stack){text->text[SPELL_PLAIN], text->length[SPELL_PLAIN], (uint64_t)weights[row]};
    }
    error_set(error, "cannot draw %s", sink->name);
    bool written = !count || flamegraph_write(profile->memory, &(struct flamegraph){title, "us", stacks, count},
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
    return write_graph(profile, profile->folded_stack->host_us, "Host self time of operators", sink, error);
}

bool write_device_flame_graph(const struct profile *profile, struct sink *sink, struct error *error)
{
    return write_graph(profile, profile->folded_stack->device_us, "NPU self time of operators", sink, error);
}
