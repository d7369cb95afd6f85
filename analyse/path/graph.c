/* The pass that finds what depends on what in a rank, and leaves the reduced graph that jobs are replayed with. */
#include "analyse/path/builder.h"

void path_graph(struct profile *profile)
{
    struct memory *memory = profile->memory;
    struct builder builder = {profile,
                              .counted_host = {.memory = memory},
                              .counted_device = {.memory = memory},
                              .server_pauses = {.memory = memory},
                              .lanes = {.memory = memory},
                              .lane_count = FIRST_FREE_LANE,
                              .queue_lanes = {.memory = memory},
                              .labels = byte_map_empty(memory)};
    if (choose_window(&builder)) {
        plain_label(&builder, WORK_LATENCY, "the wait from launch to start");
        list_items(&builder);
        builder.origin = add_moment(&builder, NO_LANE, builder.window.start, 0, LANE_WAITS);
        link_streams(&builder);
        follow_launches(&builder);
        link_syncs(&builder);
        settle_dependencies(&builder);
        reduce_graph(&builder);
        for (row_id label = 0; label < profile->work_label->count; label++)
            profile->work_label->ms[label] =
                round(profile->work_label->ms[label] / (double)builder.counted_steps) / 1e6;
        graph_add(profile->graph, builder.summary);
    }
    const void *blocks[] = {builder.items, builder.by_end, builder.dequeue_ends,
                            builder.links, builder.pauses, builder.order};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        memory_free(memory, blocks[i]);
    intervals_free(&builder.counted_host);
    intervals_free(&builder.counted_device);
    intervals_free(&builder.server_pauses);
    key_map_free(&builder.lanes);
    key_map_free(&builder.queue_lanes);
    byte_map_free(&builder.labels);
}
