#include "analyse/replay/attendances.h"

void sort_attendances(const struct job_graph *graph, struct attendances *attendances)
{
    attendances->order = ALLOCATE(graph->memory, struct sort_item, attendances->count);
    for (row_id i = 0; i < attendances->count; i++)
        attendances->order[i] = (struct sort_item){attendances->items[i].key, i};
    sort_items(graph->memory, attendances->order, attendances->count);
}

struct meeting meeting_at(struct job_graph *graph, const struct attendances *attendances, size_t first)
{
    return (struct meeting){graph, attendances, attendances->order + first,
                            end_of_key(attendances->order, attendances->count, first) - first};
}

struct peer_search {
    const struct meeting *meeting;
    int64_t rank;
};

static int64_t rank_of(const struct meeting *meeting, const struct attendance *part)
{
    return meeting->graph->job->ranks[part->member].rank;
}

static bool is_lower_rank(const void *context, size_t index)
{
    const struct peer_search *search = context;
    return rank_of(search->meeting, part_at(search->meeting, index)) < search->rank;
}

const struct attendance *peer_of(const struct meeting *meeting, const struct attendance *part,
                                 const struct graph_leg_row *leg)
{
    if (part->is_pairwise && meeting->count == 2)
        return part_at(meeting, part_at(meeting, 0) == part);
    int64_t rank = meeting->graph->labels[leg->label].peer;
    size_t index = count_passing(meeting->count, is_lower_rank, &(struct peer_search){meeting, rank});
    return index < meeting->count && rank_of(meeting, part_at(meeting, index)) == rank ? part_at(meeting, index) : NULL;
}

const struct graph_leg_row *leg_back(const struct meeting *meeting, const struct attendance *part,
                                     const struct attendance *peer)
{
    for (row_id row = peer->first_leg; row < peer->end_leg; row++)
        if (peer_of(meeting, peer, &meeting->all->legs[row]) == part)
            return &meeting->all->legs[row];
    return NULL;
}
