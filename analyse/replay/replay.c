/* Gives each label its factor, and each node the time at which the last of its edges lets it come. */
#include "analyse/replay/job_graph.h"

static bool is_matched(const struct change *change, const struct job_label *label)
{
    const struct work_label_row *work = &label->work;
    return (!change->kinds || change->kinds >> work->kind & 1) && (!change->name || change->name == work->name) &&
           (!change->place || change->place == work->place) && (!change->mark || change->mark & work->marks) &&
           (!change->rule || change->rule & work->rules) && (!change->has_peer || change->peer == label->peer);
}

static struct label_range labels_within(const struct job_graph *graph, const struct change *change, uint32_t member)
{
    if (change->has_label)
        return (struct label_range){graph->labels + change->label, change->label, 1};
    return labels_of_rank(graph, &graph->job->ranks[member]);
}

/* The indexes of the ranks that a change is for. */
static struct range members_of(const struct job_graph *graph, const struct change *change)
{
    if (!change->rank && !change->has_label)
        return (struct range){0, graph->job->rank_count - 1};
    uint64_t member =
        change->has_label ? graph->labels[change->label].member : (uint64_t)(change->rank - graph->job->ranks);
    return (struct range){member, member};
}

bool matches_any_work(const struct job_graph *graph, const struct change *change)
{
    for (struct range members = members_of(graph, change); members.first <= members.last; members.first++) {
        struct label_range labels = labels_within(graph, change, (uint32_t)members.first);
        for (row_id i = 0; i < labels.count; i++)
            if (is_matched(change, &labels.items[i]))
                return true;
    }
    return false;
}

static double factor_of(const struct change *change, struct label_range labels)
{
    if (change->saved_ms <= 0)
        return change->factor;
    double ms = 0;
    for (row_id i = 0; i < labels.count; i++)
        ms += is_matched(change, &labels.items[i]) ? labels.items[i].work.ms : 0;
    return ms > change->saved_ms ? 1 - change->saved_ms / ms : 0;
}

static void set_factors(struct job_graph *graph, const struct change *changes, size_t count)
{
    for (size_t label = 0; label < graph->label_count; label++)
        graph->factors[label] = 1;
    for (size_t index = 0; index < count; index++) {
        const struct change *change = &changes[index];
        for (struct range members = members_of(graph, change); members.first <= members.last; members.first++) {
            struct label_range labels = labels_within(graph, change, (uint32_t)members.first);
            double factor = factor_of(change, labels);
            for (row_id i = 0; i < labels.count; i++)
                graph->factors[labels.first + i] *= is_matched(change, &labels.items[i]) ? factor : 1;
        }
    }
}

double replay(struct job_graph *graph, const struct change *changes, size_t count)
{
    set_factors(graph, changes, count);
    for (size_t node = 0; node < graph->node_count; node++) {
        graph->times[node] = graph->nodes[node].time;
        graph->causes[node] = NO_ROW;
    }
    for (row_id index = 0; index < graph->edge_count; index++) {
        const struct edge *edge = &graph->edges[index];
        if (edge->gate != NO_ROW && graph->factors[edge->gate] == 0)
            continue;
        double time = graph->times[edge->from] + edge->length;
        for (row_id piece = edge->first_piece; count && piece < edge->end_piece; piece++)
            time += (graph->factors[graph->pieces[piece].label] - 1) * graph->pieces[piece].time;
        if (graph->causes[edge->to] == NO_ROW || time > graph->times[edge->to]) {
            graph->times[edge->to] = time;
            graph->causes[edge->to] = index;
        }
    }
    double total = 0;
    for (const struct job_step *step = graph->steps; step < graph->steps + graph->step_count; step++)
        total += MAX(graph->times[step->end] - graph->times[step->begin], 0);
    return total / (double)graph->step_count / 1e6;
}
