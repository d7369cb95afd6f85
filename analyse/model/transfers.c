#include "analyse/model/transfers.h"

#define TASKS_WITHOUT_BARRIER 3
#define TASKS_WITH_BARRIER 5

row_id plane_end(const struct profile *profile, row_id first)
{
    const struct collective_task_table *parts = profile->collective_task;
    row_id end = first + 1;
    while (end < parts->count && parts->collective[end] == parts->collective[first] &&
           parts->plane[end] == parts->plane[first])
        end++;
    return end;
}

struct transfer transfer_at(const struct profile *profile, row_id first, row_id end, enum direction direction)
{
    const struct collective_task_table *parts = profile->collective_task;
    struct transfer transfer = {first, NO_ROW, 0, 0};
    for (; transfer.payload_end < end && parts->rdma[transfer.payload_end] == RDMA_SEND_PAYLOAD; transfer.payload_end++)
        transfer.bytes += (double)parts->bytes[transfer.payload_end];
    bool is_pairwise = direction != DIRECTION_NONE;
    size_t behind = (size_t)transfer.payload_end + (is_pairwise ? TASKS_WITHOUT_BARRIER : TASKS_WITH_BARRIER) - 1;
    if (behind <= end) {
        transfer.end = (row_id)behind;
        transfer.duration = profile->task->end[parts->task[behind - 1]] - profile->task->start[parts->task[first]];
    }
    return transfer;
}

enum direction direction_of(const struct profile *profile, row_id collective)
{
    const char *type = text_of(profile, profile->collective->type[collective]);
    if (!*type || text_equal(type, "N/A"))
        type = text_of(profile, profile->collective->name[collective]);
    bool sends = strcasestr(type, "send"), receives = strcasestr(type, "receive") || strcasestr(type, "recv");
    return sends && receives ? DIRECTION_BOTH : sends ? DIRECTION_OUT : receives ? DIRECTION_IN : DIRECTION_NONE;
}
