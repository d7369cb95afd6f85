/* The ranks' parts in the collectives of a job, and who is whose peer in them. */
#ifndef REPLAY_ATTENDANCES_H
#define REPLAY_ATTENDANCES_H

#include "analyse/model/sort.h"
#include "analyse/replay/job_graph.h"

/* One rank's part in a collective. */
struct attendance {
    uint64_t key;             /* which its other parts share */
    uint32_t member, members; /* the rank's index; how many take part, or 0 if that is unknown */
    row_id arrival, end, label;
    row_id first_leg, end_leg;
    bool is_pairwise;
};

struct attendances {
    struct attendance *items;
    struct graph_leg_row *legs; /* with the labels of the job */
    struct sort_item *order;    /* the items by key, and then by rank */
    size_t count, capacity, leg_count, leg_capacity;
};

/* The parts of one collective. */
struct meeting {
    struct job_graph *graph;
    const struct attendances *all;
    const struct sort_item *parts;
    size_t count;
};

/* Sets `order`. */
void sort_attendances(const struct job_graph *graph, struct attendances *attendances);
/* The collective whose parts begin at this place of `order`. */
struct meeting meeting_at(struct job_graph *graph, const struct attendances *attendances, size_t first);

static inline const struct attendance *part_at(const struct meeting *meeting, size_t index)
{
    return &meeting->all->items[meeting->parts[index].row];
}

/* Whether the rank exchanges data with every other member itself. */
static inline bool is_in_mesh(const struct attendance *part)
{
    return part->members > 1 && part->end_leg - part->first_leg >= part->members - 1;
}

/* The part of the rank that a leg leads to; NULL if that has no data. */
const struct attendance *peer_of(const struct meeting *meeting, const struct attendance *part,
                                 const struct graph_leg_row *leg);
/* The peer's leg that leads back to the part, or NULL. */
const struct graph_leg_row *leg_back(const struct meeting *meeting, const struct attendance *part,
                                     const struct attendance *peer);

/* Adds the edges that lead to the end of each collective, and sets facts.lacks_peers. The steps must be there. */
void join_collectives_of_ranks(struct job_graph *graph, const struct attendances *attendances);

#endif
