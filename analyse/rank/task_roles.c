/*
 * Tells a collective's waits for a peer from its transfers. Both can be a notify wait: the waits behind an RDMA send
 * last until its data has arrived, and so does the second of two waits in a row of a receive. A receive that waits at
 * 0-40 and at 40-45 has waited 40 for its sender, and 5 for the data.
 */
#include "analyse/rank/accounting.h"
#include "analyse/rank/peer_tasks.h"

static bool is_notify_wait(const struct profile *profile, row_id part)
{
    return profile->task_sync->kind[profile->collective_task->task[part]] == SYNC_NOTIFY_WAIT;
}

static void mark_plane(struct profile *profile, row_id first, row_id end)
{
    const struct collective_task_table *parts = profile->collective_task;
    struct task_role_table *roles = profile->task_role;
    bool has_met = false;
    for (row_id part = first, transfer_end = first; part < end; part++) {
        if (part >= transfer_end && parts->rdma[part] == RDMA_SEND_PAYLOAD)
            transfer_end = whole_transfer(profile, part, end).end;
        bool waits = is_notify_wait(profile, part) && has_peer(parts, part);
        /* Once an RDMA receiver has met its sender, it waits for the data itself. */
        bool receives = waits && has_met && is_notify_wait(profile, part - 1) &&
                        exchange_of(profile, parts->collective[part]) == EXCHANGE_RECEIVE;
        bool moves =
            part < transfer_end || receives ||
            (parts->bytes[part] > 0 && parts->transport[part] != TRANSPORT_RDMA && !is_notify_wait(profile, part));
        roles->moves_payload[parts->task[part]] = moves;
        roles->is_peer_wait[parts->task[part]] = waits && !moves;
        has_met |= waits;
    }
}

void rank_task_roles(struct profile *profile)
{
    struct task_role_table *roles = profile->task_role;
    if (!profile->collective_task->count || profile->loss->kinds[0] & LOSS_NAMES)
        return;
    table_resize(&roles->any, profile->task->count);
    memset(roles->is_peer_wait, 0, roles->count);
    memset(roles->moves_payload, 0, roles->count);
    for (row_id first = 0, end; first < profile->collective_task->count; first = end) {
        end = plane_end(profile, first);
        mark_plane(profile, first, end);
    }
}
