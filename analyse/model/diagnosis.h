/* Why a job's steps take as long as they do. report/diagnose.h makes it; it lives in the job's budget. */
#ifndef MODEL_DIAGNOSIS_H
#define MODEL_DIAGNOSIS_H

#include "analyse/model/job.h"
#include "schemas/accounting.h"

#define MOST_REMARKS 12
#define MOST_FEATURED 4
#define PIPELINE_STAGES 4

/* A rank that has steps. Times are mean ms for each step. */
struct rank_means {
    const struct job_rank *member;
    const struct profile *profile;
    int64_t rank; /* or NO_RANK */
    double total, parts[PART_COUNT], stages[STAGE_COUNT];
    unsigned stage_of_pipeline; /* equal for ranks with the same work: all, or first, middle and last stages */
    bool has_device, has_peers;
    bool is_light;                       /* it has far less work than others of its stage */
    double slow_kernel_ms, late_idle_ms; /* what findings have explained */
};

/* The payload from one rank to another. */
struct link_speed {
    int64_t from, to;
    uint32_t link;
    int64_t transfers;
    double mb, ms, usual_ms, exposed_ms; /* usual_ms: what like links take for the same */
};

struct remarks {
    const char *items[MOST_REMARKS];
    size_t count;
};

struct diagnosis {
    const struct job *job;
    struct rank_means *ranks;
    size_t rank_count;
    double step_ms;      /* the median of the ranks' means */
    double drawn_out_ms; /* of the communication: what a late rank explains */
    struct link_speed *links;
    size_t link_count;
    struct finding_table *findings; /* the costliest first; its strings are in the job's pool */
    const char *verdict, *data;
    struct remarks limits, fine;
    size_t featured[MOST_FEATURED]; /* the places in `ranks` that tell most, ascending */
    size_t featured_count;
    size_t focus; /* the place of the rank that the first finding is about, or else of the first featured */
};

static inline double step_part_ms(const struct step_account_table *steps, row_id step, enum step_part part)
{
    const double *const columns[PART_COUNT] = {steps->compute_ms, steps->peer_wait_ms, steps->communication_ms,
                                               steps->copy_ms, steps->idle_ms};
    return columns[part][step];
}

static inline const char *finding_text(const struct diagnosis *diagnosis, string_id text)
{
    return strings_text(diagnosis->job->strings, text);
}

#endif
