/* The device's spans in the vendor's trace: tasks, collectives and their parts, and the iterations of graphs. */
#include "analyse/input/vendor_text/trace.h"
#include "analyse/model/sort.h"

/* An RDMA send of this size only notifies the peer. */
#define NOTIFY_BYTES 4

static uint32_t argument_value(struct trace_reader *reader, enum trace_argument argument,
                               const struct enumerator *names, uint32_t otherwise)
{
    return enumerator_value(names, text_of(reader->profile, argument_string(reader, argument)), otherwise);
}

static uint32_t stream_of(const struct trace_reader *reader)
{
    return argument_id(reader, ARGUMENT_PHYSICAL_STREAM, argument_id(reader, ARGUMENT_STREAM, reader->thread));
}

static void add_task(struct trace_reader *reader, uint32_t process)
{
    bool has_size = has_argument(reader, ARGUMENT_BYTES);
    text_task_add(reader->profile->text_task,
                  (struct text_task_row){.start = reader->start,
                                         .end = reader->end,
                                         .device = process,
                                         .stream = stream_of(reader),
                                         .lane = reader->thread,
                                         .task = argument_id(reader, ARGUMENT_TASK, 0),
                                         .context = argument_id(reader, ARGUMENT_CONTEXT, NO_ID),
                                         .batch = argument_id(reader, ARGUMENT_BATCH, 0),
                                         .model = argument_id(reader, ARGUMENT_MODEL, NO_ID),
                                         .name = event_name(reader),
                                         .type = argument_string(reader, ARGUMENT_TASK_TYPE),
                                         .connection = argument_id(reader, ARGUMENT_CONNECTION, NO_ID),
                                         .bytes = argument_integer(reader, ARGUMENT_BYTES, NO_INTEGER),
                                         .direction = has_size ? argument_value(reader, ARGUMENT_DIRECTION,
                                                                                COPY_DIRECTIONS, OTHER_COPY_DIRECTION)
                                                               : 0});
}

static void add_transfer(struct trace_reader *reader, uint32_t process)
{
    struct text_transfer_row row = {
        .start = reader->start,
        .end = reader->end,
        .device = process,
        .lane = reader->thread,
        .stream = argument_id(reader, ARGUMENT_STREAM, 0),
        .task = argument_id(reader, ARGUMENT_TASK, 0),
        .name = event_name(reader),
        .local_rank = argument_id(reader, ARGUMENT_SOURCE_RANK, NO_ID),
        .remote_rank = argument_id(reader, ARGUMENT_DESTINATION_RANK, NO_ID),
        .notify = argument_integer(reader, ARGUMENT_NOTIFY, -1),
        .estimated_us = has_argument(reader, ARGUMENT_ESTIMATE)
                            ? (double)json_fixed_point(reader->arguments[ARGUMENT_ESTIMATE], 6, 0) / 1e6
                            : 0,
        .bytes = argument_integer(reader, ARGUMENT_BYTES, -1),
        .data_type = argument_value(reader, ARGUMENT_DATA_TYPE, HCCL_DATA_TYPES, HCCL_NOT_AVAILABLE),
        .link = argument_value(reader, ARGUMENT_LINK, HCCL_LINKS, HCCL_NOT_AVAILABLE),
        .transport = argument_value(reader, ARGUMENT_TRANSPORT, HCCL_TRANSPORTS, HCCL_NOT_AVAILABLE)};
    row.rdma = row.transport == TRANSPORT_RDMA && row.bytes > NOTIFY_BYTES ? RDMA_SEND_PAYLOAD : HCCL_INVALID;
    text_transfer_add(reader->profile->text_transfer, row);
}

static int64_t yes_or_no(const struct trace_reader *reader, enum trace_argument argument)
{
    return has_argument(reader, argument) ? span_is(reader->arguments[argument], "\"yes\"") : NO_INTEGER;
}

static void add_collective(struct trace_reader *reader, uint32_t process)
{
    text_collective_add(
        reader->profile->text_collective,
        (struct text_collective_row){
            .start = reader->start,
            .end = reader->end,
            .device = process,
            .lane = reader->thread,
            .name = event_name(reader),
            .connection = argument_id(reader, ARGUMENT_CONNECTION, NO_ID),
            .model = argument_id(reader, ARGUMENT_MODEL, NO_ID),
            .relay = yes_or_no(reader, ARGUMENT_RELAY),
            .retry = yes_or_no(reader, ARGUMENT_RETRY),
            .data_type = argument_value(reader, ARGUMENT_DATA_TYPE, HCCL_DATA_TYPES, HCCL_NOT_AVAILABLE),
            .algorithm = argument_string(reader, ARGUMENT_ALGORITHM),
            .elements = argument_integer(reader, ARGUMENT_ELEMENTS, NO_INTEGER),
            .rank_count = argument_id(reader, ARGUMENT_RANK_COUNT, 0)});
}

bool take_device_span(struct trace_reader *reader, uint32_t process)
{
    struct profile *profile = reader->profile;
    if (has_argument(reader, ARGUMENT_TRANSPORT) || has_argument(reader, ARGUMENT_NOTIFY))
        add_transfer(reader, process);
    else if (has_argument(reader, ARGUMENT_TASK_TYPE))
        add_task(reader, process);
    else if (has_argument(reader, ARGUMENT_ALGORITHM))
        add_collective(reader, process);
    else if (span_is(reader->event.members[EVENT_CATEGORY], "\"Iteration Time\""))
        text_traced_iteration_add(profile->text_traced_iteration,
                                  (struct text_traced_iteration_row){argument_string(reader, ARGUMENT_ITERATION),
                                                                     reader->start, reader->end - reader->start,
                                                                     process, reader->thread});
    else if (has_argument(reader, ARGUMENT_PHYSICAL_STREAM))
        device_marker_add(profile->device_marker,
                          (struct device_marker_row){reader->start, reader->end, process, stream_of(reader),
                                                     argument_id(reader, ARGUMENT_TASK, 0), NO_ID, NO_ID, -1,
                                                     event_name(reader)});
    else
        return false;
    return true;
}

/* Until 2024 a collective had no arguments of its own. */
static void add_plain_collectives(struct trace_reader *reader)
{
    for (size_t i = 0; i < reader->plain_count; i++) {
        const struct plain_span *span = &reader->plain_spans[i];
        if (reader->processes[span->process].role == PROCESS_COMMUNICATION)
            text_collective_add(reader->profile->text_collective,
                                (struct text_collective_row){span->start, span->end, span->process, span->thread,
                                                             span->name, .connection = NO_ID, .model = NO_ID,
                                                             .relay = NO_INTEGER, .retry = NO_INTEGER,
                                                             .data_type = HCCL_NOT_AVAILABLE, .elements = NO_INTEGER});
    }
}

/* The lane of a group's collectives is named "Group <name> Communication". */
static void name_groups(struct trace_reader *reader)
{
    struct profile *profile = reader->profile;
    struct text_collective_table *collectives = profile->text_collective;
    struct key_map groups = {.memory = profile->memory};
    for (row_id row = 0; row < collectives->count; row++) {
        string_id lane =
            key_map_get(&reader->lane_names, key_of_pair(collectives->device[row], collectives->lane[row]));
        string_id *group = key_map_at(&groups, lane);
        if (*group == KEY_ABSENT) {
            struct text_span name = span_of(lane == KEY_ABSENT ? "" : text_of(profile, lane));
            size_t frame = strlen("Group ") + strlen(" Communication");
            bool is_named =
                span_starts_with(name, "Group ") && span_ends_with(name, " Communication") && span_length(name) > frame;
            *group = is_named ? strings_add(profile->strings, name.at + strlen("Group "), span_length(name) - frame)
                              : NO_STRING;
        }
        collectives->group[row] = *group;
    }
    key_map_free(&groups);
}

static void number_planes(struct trace_reader *reader)
{
    struct text_transfer_table *transfers = reader->profile->text_transfer;
    for (row_id row = 0; row < transfers->count; row++) {
        string_id lane = key_map_get(&reader->lane_names, key_of_pair(transfers->device[row], transfers->lane[row]));
        const char *name = lane == KEY_ABSENT ? "" : text_of(reader->profile, lane);
        uint64_t plane;
        if (!starts_with(name, "Plane ") ||
            !parse_unsigned(name + strlen("Plane "), strlen(name) - strlen("Plane "), &plane))
            plane = transfers->lane[row];
        transfers->plane[row] = (uint32_t)MIN(plane, NO_ID);
    }
}

/* The ways from device work to its call: along the arrow that ends on it, or else by the connection that both name. */
struct call_finder {
    struct key_map by_connection, by_tip;
};

static struct call_finder call_finder_for(const struct trace_reader *reader)
{
    const struct call_table *calls = reader->profile->call;
    const struct api_table *apis = reader->profile->api;
    const struct key_map empty = {.memory = reader->profile->memory};
    struct call_finder finder = {empty, empty};
    struct key_map by_moment = empty, by_arrow = empty;
    /* Of two calls that begin together, the node's launches. */
    for (row_id call = 0; call < calls->count; call++) {
        uint64_t moment = moment_of(calls->thread[call], calls->start[call]);
        if (key_map_get(&by_moment, moment) == KEY_ABSENT || apis->level[calls->api[call]] == LEVEL_NODE)
            *key_map_at(&by_moment, moment) = call;
        if (calls->connection[call] != NO_ID)
            *key_map_at(&finder.by_connection, calls->connection[call]) = call;
    }
    for (const struct arrow_end *start = reader->arrow_starts.items;
         start < reader->arrow_starts.items + reader->arrow_starts.count; start++)
        *key_map_at(&by_arrow, start->id) = key_map_get(&by_moment, moment_of(start->thread, start->time));
    for (const struct arrow_end *tip = reader->arrow_tips.items;
         tip < reader->arrow_tips.items + reader->arrow_tips.count; tip++)
        *key_map_at(&finder.by_tip, moment_of(key_of_pair(tip->process, tip->thread), tip->time)) =
            key_map_get(&by_arrow, tip->id);
    key_map_free(&by_moment);
    key_map_free(&by_arrow);
    return finder;
}

static row_id find_call(const struct call_finder *finder, uint32_t connection, uint32_t process, uint32_t lane,
                        int64_t start)
{
    row_id call = key_map_get(&finder->by_tip, moment_of(key_of_pair(process, lane), start));
    return call != NO_ROW ? call : key_map_get(&finder->by_connection, connection);
}

static void find_calls(struct trace_reader *reader)
{
    struct text_task_table *tasks = reader->profile->text_task;
    struct text_collective_table *collectives = reader->profile->text_collective;
    struct call_finder finder = call_finder_for(reader);
    for (row_id row = 0; row < tasks->count; row++)
        tasks->call[row] =
            find_call(&finder, tasks->connection[row], tasks->device[row], tasks->lane[row], tasks->start[row]);
    for (row_id row = 0; row < collectives->count; row++)
        collectives->call[row] = find_call(&finder, collectives->connection[row], collectives->device[row],
                                           collectives->lane[row], collectives->start[row]);
    key_map_free(&finder.by_connection);
    key_map_free(&finder.by_tip);
}

static void settle(const struct trace_reader *reader, struct table *table, uint32_t *devices, const int64_t *times)
{
    for (row_id row = 0; row < table->count; row++)
        devices[row] = reader->processes[devices[row]].device;
    table_sort(table, times);
}

void finish_device_side(struct trace_reader *reader)
{
    struct profile *profile = reader->profile;
    add_plain_collectives(reader);
    name_groups(reader);
    number_planes(reader);
    find_calls(reader);
#define SETTLE(table, time) settle(reader, &profile->table->any, profile->table->device, profile->table->time)
    SETTLE(text_task, start);
    SETTLE(text_collective, start);
    SETTLE(text_transfer, start);
    SETTLE(text_traced_iteration, start);
    SETTLE(device_marker, start);
    SETTLE(frequency_point, time);
#undef SETTLE
}
