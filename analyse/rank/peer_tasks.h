/* What task_roles.c and peers.c both ask of a collective's tasks. */
#ifndef RANK_PEER_TASKS_H
#define RANK_PEER_TASKS_H

#include "analyse/model/transfers.h"

static inline bool has_peer(const struct collective_task_table *parts, row_id part)
{
    return parts->is_described[part] && parts->remote_rank[part] <= INT32_MAX &&
           parts->remote_rank[part] != parts->local_rank[part];
}

/* With the waits that belong to it; one that the capture cuts off ends with its plane. */
static inline struct transfer whole_transfer(const struct profile *profile, row_id first, row_id end)
{
    struct transfer transfer = transfer_at(profile, first, end, direction_of_part(profile, first));
    transfer.end = MIN(transfer.end, end);
    return transfer;
}

#endif
