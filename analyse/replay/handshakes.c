/*
 * Refines the hosts' clocks. The job's clocks take a collective to end at one time on all its ranks, which behind a
 * slow link it does not. But two ranks that exchange data first greet each other, and both waits end together.
 *
 * If rank 0's first wait for rank 8 ends at 100 on the job's clock, and rank 8's for rank 0 at 130, then rank 8's host
 * is still 30 ahead. The median of such leads counts, and hosts are placed outwards from the first.
 */
#include "analyse/replay/attendances.h"

struct leads {
    struct sort_item *pairs; /* the hosts, in both orders */
    double *values;          /* how far the second is ahead of the first */
    size_t count, pair_capacity, value_capacity;
};

static uint32_t host_of(const struct job_graph *graph, uint32_t member)
{
    return graph->job->ranks[member].host;
}

static void add_leads(struct leads *leads, const struct meeting *meeting, const struct attendance *part)
{
    const struct job_graph *graph = meeting->graph;
    for (row_id row = part->first_leg; is_in_mesh(part) && row < part->end_leg; row++) {
        const struct graph_leg_row *leg = &meeting->all->legs[row];
        const struct attendance *peer = peer_of(meeting, part, leg);
        bool is_apart = peer && host_of(graph, peer->member) != host_of(graph, part->member);
        const struct graph_leg_row *back = is_apart ? leg_back(meeting, part, peer) : NULL;
        if (!back || !back->greeted || !leg->greeted)
            continue;
        leads->pairs =
            memory_grow(graph->memory, leads->pairs, &leads->pair_capacity, leads->count + 1, sizeof *leads->pairs);
        leads->values =
            memory_grow(graph->memory, leads->values, &leads->value_capacity, leads->count + 1, sizeof *leads->values);
        leads->pairs[leads->count] = (struct sort_item){
            key_of_pair(host_of(graph, part->member), host_of(graph, peer->member)), (row_id)leads->count};
        leads->values[leads->count++] = graph->nodes[peer->arrival].time - graph->nodes[part->arrival].time +
                                        (double)(back->greeted - leg->greeted);
    }
}

/* How far each host is ahead. The first of any that greet each other stays where it is. The caller frees them. */
static double *place_hosts(const struct job_graph *graph, const struct leads *leads)
{
    struct memory *memory = graph->memory;
    size_t hosts = graph->job->host_count, placed = 0;
    double *ahead = ALLOCATE(memory, double, hosts), *values = ALLOCATE(memory, double, leads->count);
    uint32_t *queue = ALLOCATE(memory, uint32_t, hosts);
    bool *is_placed = ALLOCATE(memory, bool, hosts);
    for (size_t i = 0; i < leads->count; i++)
        values[i] = leads->values[leads->pairs[i].row];
    for (uint32_t next = 0, root = 0; next < hosts; next++) {
        for (; next == placed; root++)
            if (!is_placed[root])
                is_placed[queue[placed++] = root] = true;
        uint32_t host = queue[next];
        size_t first = items_at_most(leads->pairs, leads->count, key_of_pair(host, 0) - (host > 0));
        for (size_t end; first < leads->count && leads->pairs[first].key >> 32 == host; first = end) {
            uint32_t other = (uint32_t)leads->pairs[first].key;
            end = end_of_key(leads->pairs, leads->count, first);
            if (is_placed[other])
                continue;
            is_placed[queue[placed++] = other] = true;
            ahead[other] = round(ahead[host] + lower_median(memory, values + first, end - first));
        }
    }
    memory_free(memory, values);
    memory_free(memory, queue);
    memory_free(memory, is_placed);
    return ahead;
}

void align_hosts(struct job_graph *graph, const struct attendances *attendances)
{
    struct leads leads = {.count = 0};
    for (size_t first = 0; graph->job->host_count > 1 && first < attendances->count;) {
        struct meeting meeting = meeting_at(graph, attendances, first);
        for (size_t i = 0; i < meeting.count; i++)
            add_leads(&leads, &meeting, part_at(&meeting, i));
        first += meeting.count;
    }
    if (!leads.count)
        return;
    sort_items(graph->memory, leads.pairs, leads.count);
    double *ahead = place_hosts(graph, &leads);
    for (struct node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        node->time -= ahead[host_of(graph, node->member)];
    for (uint32_t member = 0; member < graph->job->rank_count; member++)
        graph->ranks[member].zero += (int64_t)ahead[host_of(graph, member)];
    memory_free(graph->memory, ahead);
    memory_free(graph->memory, leads.pairs);
    memory_free(graph->memory, leads.values);
}
