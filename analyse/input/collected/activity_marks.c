/* mspti's mstx marks. A range has up to four records with one id, and only the host's start has its text. */
#include "analyse/model/passes.h"
#include "analyse/model/sort.h"

enum { EVENT_MARK = 0, EVENT_RANGE = 2 };

struct range_ends {
    row_id first, last;
};

static bool is_whole(struct profile *profile, struct range_ends ends)
{
    bool is_open = ends.first == NO_ROW ? ends.last != NO_ROW
                                        : profile->activity_mark->is_start[ends.first] && ends.last == NO_ROW;
    problems_raise(profile->problem_log, PROBLEM_unfinished_range, is_open, NULL);
    return ends.first != NO_ROW && !is_open;
}

static int64_t end_of(const struct activity_mark_table *marks, struct range_ends ends)
{
    return MAX(marks->time[ends.first], ends.last == NO_ROW ? 0 : marks->time[ends.last]);
}

static void add_range(struct profile *profile, struct range_ends host, struct range_ends device, int64_t connection)
{
    const struct activity_mark_table *marks = profile->activity_mark;
    if (is_whole(profile, host))
        marker_add(profile->marker, (struct marker_row){.start = marks->time[host.first],
                                                        .end = end_of(marks, host),
                                                        .pid = marks->owner[host.first],
                                                        .thread = marks->lane[host.first],
                                                        .event = marks->is_start[host.first] ? EVENT_RANGE : EVENT_MARK,
                                                        .message = marks->message[host.first],
                                                        .domain = marks->domain[host.first],
                                                        .connection = connection,
                                                        .category = NO_ID});
    if (is_whole(profile, device))
        device_marker_add(profile->device_marker,
                          (struct device_marker_row){marks->time[device.first], end_of(marks, device),
                                                     marks->owner[device.first], marks->lane[device.first], 0, NO_ID,
                                                     profile->task->count + profile->device_marker->count, connection,
                                                     host.first == NO_ROW ? NO_STRING : marks->message[host.first]});
}

void link_activity_marks(struct profile *profile)
{
    const struct activity_mark_table *marks = profile->activity_mark;
    row_id *order = rows_by_integer(profile->memory, marks->id, marks->count);
    int64_t connection = FIRST_MARKER_CONNECTION;
    for (size_t next = 0; next < marks->count;) {
        struct range_ends sides[2] = {{NO_ROW, NO_ROW}, {NO_ROW, NO_ROW}};
        for (int64_t id = marks->id[order[next]]; next < marks->count && marks->id[order[next]] == id; next++) {
            struct range_ends *ends = &sides[marks->is_on_device[order[next]]];
            *(marks->is_end[order[next]] ? &ends->last : &ends->first) = order[next];
        }
        add_range(profile, sides[0], sides[1], connection++);
    }
    memory_free(profile->memory, order);
    table_sort(&profile->marker->any, profile->marker->start);
}
