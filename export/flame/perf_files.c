#include "export/flame/perf_files.h"

#include "export/flame/rank_graphs.h"

#define DRAIN_BYTES MIB

bool write_perf_flamegraph(const struct profile *profile, struct sink *sink, struct error *error)
{
    return write_rank_graph(profile, GRAPH_PERF, sink, error);
}

static bool add_stack(const struct profile *profile, row_id stack, struct buffer *text, struct sink *sink,
                      struct error *error)
{
    buffer_add_text(text, text_of(profile, profile->perf_stack->stack[stack]));
    buffer_add_text(text, " ");
    flame_add_weight(text, (uint64_t)profile->perf_stack->weight[stack], profile->perf_stack->decimals[stack]);
    buffer_add_text(text, "\n");
    return text->length < DRAIN_BYTES || sink_drain(sink, text, error);
}

static bool finish(bool written, struct buffer *text, struct sink *sink, struct error *error)
{
    written = written && (!text->length || sink_drain(sink, text, error));
    buffer_free(text);
    return written;
}

bool write_perf_folded(const struct profile *profile, struct sink *sink, struct error *error)
{
    struct buffer text = {.memory = profile->memory};
    bool written = true;
    for (row_id stack = 0; written && stack < profile->perf_stack->count; stack++)
        written = add_stack(profile, stack, &text, sink, error);
    return finish(written, &text, sink, error);
}

bool write_call_stacks(const struct profile *profile, struct sink *sink, struct error *error)
{
    const struct hot_stack_table *rows = profile->hot_stack;
    struct buffer text = {.memory = profile->memory};
    if (profile->perf_stack->count && !rows->count)
        buffer_add_text(&text, "No function reaches the threshold.\n");
    bool written = true;
    for (row_id row = 0; written && row < rows->count; row++) {
        row_id function = rows->function[row];
        if (!row || function != rows->function[row - 1]) {
            buffer_add_text(&text, row ? "\nfunc_name: " : "func_name: ");
            buffer_add_text(&text, text_of(profile, profile->hot_function->name[function]));
            buffer_add_text(&text, "\npercentage: ");
            buffer_commit(&text, put_rounded(buffer_room(&text, NUMBER_ROOM),
                                             round_to(profile->hot_function->percent[function], 2)));
            buffer_add_text(&text, "%\ncall_stacks:\n");
        }
        buffer_add_text(&text, "    ");
        written = add_stack(profile, rows->stack[row], &text, sink, error);
    }
    return finish(written, &text, sink, error);
}
