/* The operators' call stacks as the vendor's folded lines. */
#include "export/core/functions.h"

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

bool write_host_stacks(const struct profile *profile, struct sink *sink, struct error *error)
{
    return write_folded(profile, profile->folded_stack->host_us, sink, error);
}

bool write_device_stacks(const struct profile *profile, struct sink *sink, struct error *error)
{
    return write_folded(profile, profile->folded_stack->device_us, sink, error);
}
