/* A job's critical path, and the changes that its steps can be replayed with. docs/path.md has the model. */
#ifndef MODEL_PATH_H
#define MODEL_PATH_H

#include "analyse/model/job.h"

/* Multiplies the duration of the work that it matches. What is left 0 or NULL matches all. */
struct change {
    unsigned kinds; /* a bit for each enum work_kind */
    string_id name, place;
    double factor;
    double saved_ms; /* instead of a factor: what the matching work of each rank loses in a step */
    const struct job_rank *rank;
    unsigned mark;  /* a bit of work_label.marks */
    int64_t rule;   /* a bit of work_label.rules */
    bool has_peer;  /* only the link to `peer`, or the wait for it */
    int64_t peer;   /* as job_peer_key gives it */
    bool has_label; /* only this label of the job's graph */
    row_id label;
};

/* Times are mean ms for a step of the job. Its tables live in the job's budget, and are NULL without a replay. */
struct critical_path {
    double measured_ms, replayed_ms;
    double unknown_ms, pause_ms; /* of the path: what the model does not explain, and a server's wait for requests */
    struct path_entry_table *entries;
    struct path_segment_table *segments;
    size_t steps, ranks;           /* that were replayed */
    int64_t first_step, last_step; /* their numbers, or NO_INTEGER */
    size_t waits, unpaired_waits;
    bool lacks_peers;    /* some members of its collectives have no data */
    bool lacks_launches; /* nothing says why a device idled */
    bool is_reliable;    /* the replay is close enough to the measurement for predictions */
};

/* Whether a prediction says only what could be at best. */
static inline bool gives_only_bounds(const struct critical_path *path)
{
    return path->lacks_peers || path->lacks_launches;
}

#endif
