/*
 * Jobs: the ranks that ran together in one profiling cycle, as their saved digests describe them. Other runs, roles
 * and cycles below the same folder are other jobs, and a capture without a rank is a job of its own.
 *
 * Everything here lives in the budget that it was made in, and no order depends on timing or on string ids.
 */
#ifndef MODEL_JOB_H
#define MODEL_JOB_H

#include "analyse/model/profile.h"

#define NO_RANK ((int64_t)-1)
/* For the indexes in a job's arrays. */
#define NO_INDEX UINT32_MAX
/* Ranks and sizes of groups from here on are taken for damage. */
#define MOST_RANKS (1 << 20)

/* How far a host's clock is ahead of the job's, which is that of its first host. */
struct job_host {
    const char *name, *uid;
    const char *label; /* for people: its name and, if another host has that too, its lowest rank */
    bool is_tied;      /* whether collectives link it to the first host; if not, its offset to that one is unknown */
    int64_t offset;    /* in ns, at the time `origin` of its own clock */
    int64_t origin;
    double drift;     /* what the offset gains in each ns */
    int64_t residual; /* the median distance that remains between the ends of a collective here and elsewhere */
    size_t samples;
};

struct job_rank {
    int64_t rank;         /* global, or NO_RANK */
    size_t capture;       /* its index among the captures that were given */
    const char *relative; /* its folder, below the searched one */
    const char *output;   /* the folder of its outputs, below the one that takes the report */
    /*
     * The tables of schemas/digest.def that are not on demand, read-only; the others are NULL. All ranks share one
     * string pool, so ids can be compared. Times are on the rank's own clock. The facts lack the chip, the metadata,
     * the clocks and the PMU settings.
     */
    struct profile profile;
    const struct packed_table *packed; /* for rank_load; NULL if the profile is a live one, and has it all */
    const json_t *problems; /* its damage as in --json, [{code, count, file}]; NULL or empty if none is known */
    uint32_t host;
    uint32_t *matches;  /* for each row of `collective`: its match, or NO_INDEX if no other rank here has it */
    bool *is_unmatched; /* the same: whether it has none although a peer is here */
    size_t unmatched;   /* how many of those there are */
};

/* A communicator. */
struct job_group {
    string_id hash;     /* as in collective.group_hash */
    string_id id, name; /* what PyTorch calls it, and its use, such as tp; NO_STRING unless the metadata declares it */
    int64_t *members;   /* global ranks by group-local rank; NO_RANK where that is not known */
    uint32_t size;
    bool is_renumbered; /* its ranks have different names for some collective */
};

struct match_part {
    uint32_t rank;     /* an index in the job's ranks */
    row_id collective; /* in that rank's table */
};

/* One collective, or a send with its receive, on two or more ranks. */
struct job_match {
    uint32_t group;
    uint32_t count;
    const struct match_part *parts; /* by rank */
};

/* What one group did in one step, as the cluster files divide it. */
struct job_section {
    string_id users; /* the ranks that were seen in it, as "0, 1"; none in the database */
    string_id step;
    const struct job_group *group;
};

/* A capture that belongs to the job, but has no digest to go by. */
struct job_absence {
    int64_t rank;
    size_t capture;
    const char *cause; /* as "error" in --json; NULL outside the main command */
};

struct job {
    struct memory *memory;
    struct strings *strings;
    const char *folder;     /* the deepest that holds all its captures, below the searched one; may be "" */
    const char *name;       /* tells it from the others: its folder or "." and, if need be, a number in time order */
    const char *output;     /* its cluster results, below the folder that takes the report; NULL with one rank */
    struct job_rank *ranks; /* at least one, by rank */
    size_t rank_count;
    struct job_rank *server; /* the records of the inference server that they work for, or NULL; may be the one rank */
    struct job_absence *absent; /* failed, stale or not yet analysed */
    size_t absent_count;
    struct ranges selected; /* --ranks */
    int64_t *unselected;    /* ranks whose captures were found, and left out by --ranks; ascending */
    size_t unselected_count;
    int64_t world;    /* the number of ranks that ran, at the least */
    int64_t *missing; /* those below it that are not in `ranks`, ascending; --ranks hides the others */
    size_t missing_count;
    struct job_host *hosts; /* in the order of their lowest ranks */
    size_t host_count;
    struct job_group *groups;
    size_t group_count;
    struct key_map group_indexes; /* by hash */
    struct job_match *matches;    /* by group, by pair of ranks for sends, and by time */
    size_t match_count;
};

struct jobs {
    struct job *items; /* by folder, then by start */
    size_t count;
};

/* A time of the host's clock on the job's. */
static inline int64_t corrected_time(const struct job_host *host, int64_t time)
{
    return time - host->offset - (int64_t)(host->drift * (double)(time - host->origin));
}

static inline int64_t job_time(const struct job *job, const struct job_rank *rank, int64_t time)
{
    return corrected_time(&job->hosts[rank->host], time);
}

/*
 * Unpacks tables that are on demand, or single columns of them, as in "comm_op collective.start". Their texts go into
 * the pool. If that is the job's, the result has the rank's other tables too. Any thread may call it, and then
 * rank_unload. A job may not fit the memory, so hold few ranks at a time.
 */
struct profile rank_load(const struct job_rank *rank, struct strings *strings, const char *names);
void rank_unload(struct profile *loaded);
/* Of any table of the digest, without loading it. */
row_id rank_rows(const struct job_rank *rank, enum table_id table);

/* Such as "--ranks 2,6 --steps 11", or "" without filters. It lives in the job's pool. */
const char *job_filters(const struct job *job);

/* These give NULL if the job has none. */
const struct job_rank *job_find_rank(const struct job *job, int64_t rank);
const struct job_group *job_find_group(const struct job *job, string_id hash);

/* The global rank behind a group-local one, or NO_RANK. */
int64_t job_global_rank(const struct job *job, string_id group_hash, uint32_t local);
/*
 * The same as one rank's records tell it, which may go without metadata. For an unknown rank it is a number below
 * NO_RANK that stands for this member of this group; it depends on string ids, so it must not decide an order.
 */
int64_t job_peer_key(const struct job *job, const struct job_rank *rank, string_id group_hash, uint32_t local);

/* A job that declares no pipeline has one stage, number 0. */
struct stage {
    int64_t number, count;
};

struct stage stage_of(const struct job_rank *rank);

#endif
