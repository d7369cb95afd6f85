/*
 * What the checks share. A check looks for one rule in one account. It counts what it finds, and puts stretches of
 * the device's time at stake; advise.c then cuts those to the time that the step really loses, and sums them.
 */
#ifndef ADVICE_ADVISOR_H
#define ADVICE_ADVISOR_H

#include "analyse/rank/accounting.h"
#include "schemas/advice.h"

/* How many places are kept of each rule. */
#define MOST_PLACES 3

/* The time of a step that a stake can claim. */
enum exposure {
    EXPOSURE_DELAY,         /* the device waits for the host */
    EXPOSURE_IDLE,          /* it idles, for whatever reason */
    EXPOSURE_COMPUTE,       /* a kernel runs */
    EXPOSURE_COMMUNICATION, /* a collective runs with no compute beside it, and waits for no peer */
    EXPOSURE_OVERHEAD,      /* the same, while no payload moves */
    EXPOSURE_COUNT
};

enum origin_kind {
    ORIGIN_RUN,
    ORIGIN_SEQUENCE, /* by its first run that is no conversion */
    ORIGIN_CALL,
    ORIGIN_OP,
    ORIGIN_COLLECTIVE,
    ORIGIN_NEXT_OP, /* the code before an operator */
};

/* What is to blame for a stake. */
struct origin {
    enum origin_kind kind;
    row_id row;
};

struct stakes {
    struct stake {
        struct interval time;
        struct origin origin;
    } * items;
    size_t count, capacity;
};

/* A kernel of the counted steps. */
struct run {
    row_id task;
    uint32_t type;      /* its index in advisor.types */
    int64_t own_start;  /* from when no kernel that began earlier runs beside it */
    uint8_t removed_by; /* the latest rule whose remedy does without it, or RULE_COUNT */
    bool is_fused;      /* by an earlier rule */
};

/* A payload on its way to a peer. */
struct payload {
    row_id part;
    struct interval time;
    double bytes;
    bool is_rdma;
};

struct named_op {
    row_id op;
    enum rule_id rule;
};

struct advisor {
    struct profile *profile;
    int64_t shift; /* from the device's clock to the host's */
    struct intervals exposed[EXPOSURE_COUNT];
    row_id *launchers;          /* as launchers_of_calls */
    struct run *runs;           /* by start */
    string_id *types;           /* of the runs */
    bool *converts;             /* for each type */
    struct payload *payloads;   /* by collective, plane and start */
    struct named_op *named_ops; /* those of the counted steps that a rule's pattern names, by start */
    size_t run_count, type_count, payload_count, named_op_count;
    row_id *named_around;   /* for each operator, the index of the named one that it is or lies in, or NO_ROW */
    struct key_map threads; /* that launch work; filled when first needed */

    /* Of the rule that is being checked. Its times are totals of ns. */
    const struct advice_rule *rule;
    struct advice_row found;
    struct stakes stakes[EXPOSURE_COUNT];
    double *saved; /* for each type, what its kernels would lose */
};

/* Whether a name matches one of the globs in the first `length` bytes of a pattern. */
bool matches_part(const char *pattern, size_t length, const char *name);
bool matches(const char *pattern, const char *name);

/* Times are on the device's clock. Stakes may overlap, and come in any order. */
void put_at_stake(struct advisor *advisor, enum exposure exposure, struct interval time, struct origin origin);
/* Counts one occurrence that takes this long by itself. */
void count_occurrence(struct advisor *advisor, int64_t duration);
/* Ends a check without a figure, and says why. */
void give_up(struct advisor *advisor, enum check_outcome outcome, const char *reason);

static inline struct interval on_device(const struct advisor *advisor, int64_t host_start, int64_t host_end)
{
    return (struct interval){host_start - advisor->shift, host_end - advisor->shift};
}

static inline int64_t duration_of(const struct advisor *advisor, size_t run)
{
    const struct task_table *tasks = advisor->profile->task;
    return tasks->end[advisor->runs[run].task] - tasks->start[advisor->runs[run].task];
}

/* host.c. Each stakes the device's wait for the host. */
void list_named_ops(struct advisor *advisor);
/* The index of the current rule's named operator within which a call launched work, or NO_ROW. */
row_id named_op_behind(const struct advisor *advisor, row_id call);
/* After a call that blocks, for as long as it blocked. */
void check_synchronisations(struct advisor *advisor);
/* During the calls that match. */
void check_calls(struct advisor *advisor);
/* During the operators that match; and the collectives that they launch. */
void check_operators(struct advisor *advisor);
/* When it is long, and the host records next to nothing. */
void check_pauses(struct advisor *advisor);
/* Gives up unless the capture has operators, and shows when the device waits for them. */
bool has_operators(struct advisor *advisor);

/* kernels.c. */
void list_runs(struct advisor *advisor);
/* For each of advisor.types, whether it matches. The caller frees them. */
bool *types_matching(const struct advisor *advisor, const char *pattern);
/* The kernels whose type matches. */
void check_conversions(struct advisor *advisor);
/* The part of a kernel's cores that its last round of blocks leaves idle. */
void check_blocks(struct advisor *advisor);
/* What a kernel would gain if its busiest pipe were busy enough to bound it. */
void check_pipes(struct advisor *advisor);
/* The idle time between a kernel that matches and the next one. */
void check_readbacks(struct advisor *advisor);
/* Stakes a share of a kernel's time. */
void stake_run(struct advisor *advisor, size_t run, double share, struct origin origin);
/* The same, with the kernel itself to blame. */
void stake_end_of_run(struct advisor *advisor, size_t run, double share);
/* When the host launched the runs that the current rule removes, on the device's clock. The caller frees them. */
struct intervals launches_of_removed_runs(const struct advisor *advisor);
/* Gives up unless the capture lists its kernels. */
bool has_runs(struct advisor *advisor);

/* shapes.c. What a product of awkward shape takes beyond one of good shape that does as much. */
void check_shapes(struct advisor *advisor);

/* fusion.c. Each stakes the kernels that one could replace, but for the longest, and the waits for their launch. */
void check_optimizer(struct advisor *advisor);
void check_sequences(struct advisor *advisor);

/* transfers.c. Each stakes communication that no compute hides. */
void list_payloads(struct advisor *advisor);
/* The time of small collectives in which no payload moves. */
void check_small_transfers(struct advisor *advisor);
/* These two: what the transfers take beyond others of their size to the same peer. */
void check_alignment(struct advisor *advisor);
void check_contention(struct advisor *advisor);
/* The transfers that last as long as a timeout. */
void check_retransmissions(struct advisor *advisor);

#endif
