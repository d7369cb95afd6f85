/* Joins the device's stamps of mstx marks into ranges, and gives them the host's messages. */
#include "analyse/model/passes.h"
#include "analyse/model/sort.h"

void link_device_markers(struct profile *profile)
{
    const struct marker_stamp_table *stamps = profile->marker_stamp;
    const struct marker_table *markers = profile->marker;
    struct device_marker_table *ranges = profile->device_marker;
    if (!stamps->count)
        return;
    uint32_t global_task = profile->launch->count;
    for (row_id task = 0; task < profile->task->count; task++)
        global_task = MAX(global_task, profile->task->global_task[task] + 1);
    row_id *order = rows_by_integer(profile->memory, stamps->time, stamps->count);
    sort_rows_by_integer(profile->memory, order, stamps->count, stamps->connection);
    row_id *named = rows_by_integer(profile->memory, markers->connection, markers->count);

    for (size_t i = 0, name = 0; i < stamps->count; i++) {
        row_id first = order[i], last = first;
        int64_t connection = stamps->connection[first];
        if (stamps->may_pair[first] && i + 1 < stamps->count && stamps->connection[order[i + 1]] == connection)
            last = order[++i];
        while (name < markers->count && markers->connection[named[name]] < connection)
            name++;
        bool is_named = name < markers->count && markers->connection[named[name]] == connection;
        if (stamps->time[first] >= device_session_start(profile->facts, stamps->device[first]))
            device_marker_add(ranges,
                              (struct device_marker_row){stamps->time[first], stamps->time[last], stamps->device[first],
                                                         stamps->stream[first], stamps->task[first],
                                                         stamps->model[first], global_task++, connection,
                                                         is_named ? markers->message[named[name]] : NO_STRING});
    }
    memory_free(profile->memory, order);
    memory_free(profile->memory, named);
}
