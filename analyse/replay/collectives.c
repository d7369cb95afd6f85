/*
 * Joins the ranks at their collectives.
 *
 * How long a collective lasts on a rank is mostly the others' doing, so that time is not kept. A rank's part ends when
 * the last of its ways has: a way begins with an arrival, may wait for a peer without data, and moves the payload of
 * one link. What remains of the measured time behind the last way is the collective's own.
 *
 *     rank 0 arrives at 10, rank 1 at 12, rank 2 at 40; links 0-1 and 0-2 take 20 and 5; rank 0 ends at 47
 *
 * Rank 0's ways end at 12 + 20 and at 40 + 5, so 2 are the collective's own. With rank 2 on time it would end at 34,
 * held by the slow link that the wait had hidden. That holds for a mesh, where each pair exchanges data as soon as both
 * are there. In a ring, or where the tasks name no peers, all ways begin with the last arrival, and the slowest link of
 * any rank holds up all.
 */
#include "analyse/replay/attendances.h"

/* In ns. A rank that ends this long before the last arrival did not wait for it, as a broadcast's root need not. */
#define CLOCK_ERROR 200000
/* The ranks' windows end apart, so a few collectives may lack a member by that alone. */
#define INCOMPLETE_SHARE 0.1
#define MOST_WAYS (2 * MOST_LEGS + 3)

struct way {
    row_id from, gate;
    row_id wait_label, link_label;
    double wait, payload;
};

/* What all parts of a collective share. */
struct gathering {
    row_id all_there;                    /* the node of the last arrival */
    const struct graph_leg_row *slowest; /* or NULL */
};

struct ways {
    struct way items[MOST_WAYS];
    size_t count;
};

static double time_of(const struct meeting *meeting, row_id node)
{
    return meeting->graph->nodes[node].time;
}

/* Often only one end of a link moves the data, while the other waits for it. */
static const struct graph_leg_row *slower_direction(const struct meeting *meeting, const struct attendance *part,
                                                    const struct graph_leg_row *leg, const struct attendance *peer)
{
    const struct graph_leg_row *back = leg_back(meeting, part, peer);
    return back && back->payload > leg->payload ? back : leg;
}

static void add_way(struct ways *ways, row_id from, row_id gate, const struct graph_leg_row *leg)
{
    ways->items[ways->count++] =
        (struct way){from, gate, NO_ROW, leg ? leg->label : NO_ROW, .payload = leg ? (double)leg->payload : 0};
}

/* Nothing tells what held up a peer without data, so it stays as far behind the last of the others as it was. */
static void add_absent_way(const struct meeting *meeting, const struct attendance *part,
                           const struct graph_leg_row *leg, row_id from, struct ways *ways)
{
    double met =
        MIN(time_of(meeting, part->arrival) + (double)leg->met, time_of(meeting, part->end) - (double)leg->payload);
    if (met <= time_of(meeting, from))
        return;
    add_way(ways, from, NO_ROW, leg);
    ways->items[ways->count - 1].wait_label = (part->is_pairwise ? part->label : leg->label) + 1;
    ways->items[ways->count - 1].wait = met - time_of(meeting, from);
}

static void list_ways(const struct meeting *meeting, struct gathering gathering, const struct attendance *part,
                      struct ways *ways)
{
    bool has_waited = time_of(meeting, part->end) >= time_of(meeting, gathering.all_there) - CLOCK_ERROR;
    bool is_mesh = has_waited && is_in_mesh(part);
    row_id last = has_waited ? gathering.all_there : part->arrival, gate = part->is_pairwise ? part->label + 1 : NO_ROW;
    add_way(ways, part->arrival, NO_ROW, NULL);
    if (!is_mesh)
        add_way(ways, last, gate, has_waited ? gathering.slowest : NULL);
    for (row_id row = part->first_leg; row < part->end_leg; row++) {
        const struct graph_leg_row *leg = &meeting->all->legs[row];
        const struct attendance *peer = peer_of(meeting, part, leg);
        if (!peer)
            add_absent_way(meeting, part, leg, last, ways);
        else if (is_mesh)
            add_way(ways, peer->arrival, gate, leg = slower_direction(meeting, part, leg, peer));
        add_way(ways, is_mesh || part->is_pairwise ? part->arrival : last, NO_ROW, leg);
    }
}

static void join_part(const struct meeting *meeting, struct gathering gathering, const struct attendance *part)
{
    struct job_graph *graph = meeting->graph;
    struct ways ways = {.count = 0};
    list_ways(meeting, gathering, part, &ways);
    double end = time_of(meeting, part->end), own = INFINITY;
    for (struct way *way = ways.items; way < ways.items + ways.count; way++) {
        double room = end - time_of(meeting, way->from) - way->wait;
        way->payload = MAX(MIN(way->payload, room), 0);
        own = MIN(own, room - way->payload);
    }
    for (const struct way *way = ways.items; way < ways.items + ways.count; way++) {
        add_job_piece(graph, way->wait_label, way->wait);
        add_job_piece(graph, way->link_label, way->payload);
        add_job_piece(graph, part->label, own);
        add_job_edge(graph, way->from, part->end, way->wait + way->payload + own, way->gate);
    }
}

/* Returns when the last rank arrived. */
static double join_meeting(const struct meeting *meeting)
{
    struct gathering gathering = {add_node(meeting->graph, -INFINITY, 0), NULL};
    for (size_t i = 0; i < meeting->count; i++) {
        const struct attendance *part = part_at(meeting, i);
        add_last_of(meeting->graph, part->arrival, gathering.all_there);
        for (row_id row = part->first_leg; row < part->end_leg; row++)
            if (!gathering.slowest || meeting->all->legs[row].payload > gathering.slowest->payload)
                gathering.slowest = &meeting->all->legs[row];
    }
    for (size_t i = 0; i < meeting->count; i++)
        join_part(meeting, gathering, part_at(meeting, i));
    return time_of(meeting, gathering.all_there);
}

static bool lacks_members(const struct meeting *meeting)
{
    const struct job_graph *graph = meeting->graph;
    uint32_t members = part_at(meeting, 0)->members;
    if (members)
        return meeting->count < members;
    /* Where the size of the group is unknown, only a whole job is known to have all its members. */
    int64_t world = *graph->job->ranks[part_at(meeting, 0)->member].profile.account->world;
    return meeting->count == 1 || !world || (int64_t)graph->facts.ranks < MAX(world, graph->job->world);
}

void join_collectives_of_ranks(struct job_graph *graph, const struct attendances *attendances)
{
    double begin = graph->nodes[graph->steps->begin].time;
    double end = graph->nodes[graph->steps[graph->step_count - 1].end].time;
    size_t within = 0, incomplete = 0;
    for (size_t first = 0; first < attendances->count;) {
        struct meeting meeting = meeting_at(graph, attendances, first);
        double time = join_meeting(&meeting);
        first += meeting.count;
        within += time >= begin && time <= end;
        incomplete += time >= begin && time <= end && lacks_members(&meeting);
    }
    graph->facts.lacks_peers = (double)incomplete > INCOMPLETE_SHARE * (double)within;
}
