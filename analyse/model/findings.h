/* Why a job's steps take as long as they do. findings/find.h makes it; it lives in the job's budget. */
#ifndef MODEL_FINDINGS_H
#define MODEL_FINDINGS_H

#include "analyse/model/path.h"
#include "schemas/accounting.h"

#define MOST_REMARKS 12
#define MOST_FEATURED 4
#define PIPELINE_STAGES 4

/* One account of a rank, if it has counted steps. Times are mean ms for each step. */
struct rank_means {
    const struct job_rank *member;
    const struct profile *profile; /* shows only this account */
    int64_t rank;                  /* or NO_RANK */
    double total, parts[PART_COUNT], stages[STAGE_COUNT];
    unsigned stage_of_pipeline; /* equal for ranks with the same work: all, or first, middle and last stages */
    unsigned gaps;              /* enum input_gap_kind; with GAP_PARTS the parts are 0 */
    bool has_device, has_peers;
    bool is_main; /* the rank's busiest device, which stands for it among other ranks */
    bool has_lost_steps;
    bool is_underloaded;                 /* it has far less work than others of its stage */
    double slow_kernel_ms, late_idle_ms; /* what findings have explained */
};

/* The payload from one rank to another. */
struct link_speed {
    int64_t from, to;
    uint32_t link;
    int64_t transfers;
    double mb, ms, usual_ms, exposed_ms; /* usual_ms: what comparable links take for the same */
    const struct rank_means *sender;
    bool is_slow;
    double unjudged_ms; /* of ms, what the input's sums have no other pair of ranks to hold against */
};

static inline bool is_unjudged(const struct link_speed *link)
{
    return !link->is_slow && link->unjudged_ms > link->ms / 2;
}

struct remarks {
    const char *items[MOST_REMARKS];
    size_t count;
};

struct diagnosis {
    const struct job *job;
    struct rank_means *ranks;
    size_t rank_count;
    double step_ms;    /* the median of the ranks' means */
    bool steps_differ; /* some rank lacks a step that is lost or a slow start, so means may differ by that alone */
    struct link_speed *links;
    size_t link_count;
    struct finding_table *findings; /* the costliest first; its strings are in the job's pool */
    struct critical_path path;
    struct gains *gains;   /* of findings/gains.c, while the finders run */
    double gain_of_all_ms; /* what a step gains without the causes of all findings; NO_REAL if that is unknown */
    double remaining_ms;   /* of the verdict's step then */
    const char *verdict, *data;
    const char *server;      /* its headline figures; NULL without one, or if they are the verdict */
    struct remarks cautions; /* damage and filters, which are shown first */
    struct remarks limits, ruled_out;
    size_t featured[MOST_FEATURED]; /* the indexes in `ranks` that tell most, ascending */
    size_t featured_count;
    size_t focus; /* the index of the account that the first finding names, or else of the verdict's */
};

static inline bool has_parts(const struct rank_means *rank)
{
    return rank->has_device && !(rank->gaps & GAP_PARTS);
}

static inline double step_part_ms(const struct step_account_table *steps, row_id step, enum step_part part)
{
    const double *const columns[PART_COUNT] = {steps->compute_ms, steps->peer_wait_ms, steps->communication_ms,
                                               steps->copy_ms, steps->idle_ms};
    return columns[part][step];
}

/* The digest of the job's inference server; NULL unless that has a request or a batch. */
static inline const struct profile *server_of(const struct job *job)
{
    return job->server && job->server->profile.server->count ? &job->server->profile : NULL;
}

/* "rank 5", "NPU 1 of rank 5", "NPU 1" or "this process". */
const char *name_account(const struct diagnosis *diagnosis, const struct rank_means *rank);

/* A sentence on a finding's gain, which says why that differs from its time; "" for a bound that only repeats it. */
const char *word_gain(const struct diagnosis *diagnosis, row_id row);

/* The input shapes with which a type of kernel takes most time, or NO_STRING. */
string_id costliest_shapes(const struct rank_means *rank, string_id type);
/* The sum of the rows of kernel_type from one on. */
struct kernel_type_row kernel_types_from(const struct rank_means *rank, row_id first);

static inline bool is_gpu(const struct rank_means *rank)
{
    return rank->profile->facts->traits & TRAIT_GPU;
}

static inline const char *finding_text(const struct diagnosis *diagnosis, string_id text)
{
    return strings_text(diagnosis->job->strings, text);
}

#endif
