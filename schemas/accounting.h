/* The meaning of the small integers in tables/results/, and their names in JSON and in analysis.db. */
#ifndef SCHEMAS_ACCOUNTING_H
#define SCHEMAS_ACCOUNTING_H

#include "schemas/advice.h"
#include "schemas/enumerations.h"

/* A moment of a step belongs to the first of these that applies. */
enum step_part { PART_COMPUTE, PART_PEER_WAIT, PART_COMMUNICATION, PART_COPY, PART_IDLE, PART_COUNT };

/* Where the work that ends a gap was while the device idled. */
enum idle_stage {
    STAGE_HOST,         /* not yet issued by the framework */
    STAGE_GC,           /* the same, while Python collected garbage */
    STAGE_QUEUE,        /* in torch_npu's task queue */
    STAGE_LAUNCH,       /* being handed to the device */
    STAGE_DEVICE,       /* handed over, and not yet begun */
    STAGE_UNKNOWN,      /* no launch was recorded */
    STAGE_OTHER_DEVICE, /* wherever, while another device of the process computed */
    STAGE_COUNT,
};

/* Whether the means include a step, or why not. */
enum step_fate {
    STEP_COUNTED,
    STEP_EMPTY,       /* the loop ended before it */
    STEP_CUT,         /* the loop ended within it */
    STEP_LOST,        /* some of the device's work in it is lost */
    STEP_SLOW_START,  /* it is the first, and holds the wait for a rank that started late */
    STEP_OTHER_CLASS, /* more steps are of another class */
    STEP_FATE_COUNT,
};

/* What damage may have taken away. */
enum loss_kind {
    LOSS_TASKS = 1 << 0,       /* device work, anywhere within the log */
    LOSS_FIRST_TASKS = 1 << 1, /* or before it */
    LOSS_LAST_TASKS = 1 << 2,  /* or behind it */
    LOSS_LAST_SECOND = 1 << 3,
    LOSS_LAUNCHES = 1 << 4,   /* what tells one task from another */
    LOSS_ANYWHERE = 1 << 5,   /* device work or its times, with no sign of where */
    LOSS_HOST_CAUSE = 1 << 6, /* what the host did between launches */
    LOSS_FREQUENCY = 1 << 7,
    LOSS_NAMES = 1 << 8, /* by which a wait is told from a transfer */
};

/* docs/findings.md says when each is reported. */
enum finding_kind {
    FINDING_LATE_RANK,
    FINDING_SLOW_LINK,
    FINDING_SLOW_KERNELS,
    FINDING_UNEVEN_LOAD,
    FINDING_LATE_START,
    FINDING_UNTRACED_WAIT,
    FINDING_HOST_BOUND,
    FINDING_DEVICE_GAPS,
    FINDING_UNEXPLAINED_IDLE,
    FINDING_DEVICES_TAKE_TURNS,
    FINDING_GC_PAUSE,
    FINDING_PIPELINE_BUBBLE,
    FINDING_EXPOSED_COMMUNICATION,
    FINDING_AI_CPU_KERNELS,
    FINDING_FREQUENCY_DROP,
    FINDING_NETWORK_CONGESTION,
    FINDING_MEMORY_BANDWIDTH,
    FINDING_PREFILL_STALL,
    FINDING_KV_CACHE_FULL,
    FINDING_FUSED_WAIT,
    FINDING_KERNEL_BOUND,
    FINDING_MEMORY_LEAK,
    FINDING_UNBALANCED_STAGES,
    FINDING_ADVICE, /* the first of those of advice.def, in their order */
    FINDING_KIND_COUNT = FINDING_ADVICE + RULE_COUNT,
};

static inline bool is_advice(enum finding_kind kind)
{
    return kind >= FINDING_ADVICE;
}

/* Whether the remedy removes only some of the finding's time. */
static inline bool is_ceiling(enum finding_kind kind)
{
    return kind == FINDING_KERNEL_BOUND || (is_advice(kind) && ADVICE_RULES[kind - FINDING_ADVICE].is_ceiling);
}

/* For the choice of the finding that the answer leads with. What is only a ceiling counts half. */
static inline double weight_of_finding(enum finding_kind kind, double ms)
{
    return is_ceiling(kind) ? ms / 2 : ms;
}

/* Why there are no steps of a rank that others wait for. */
enum peer_absence { PEER_NOT_PROFILED, PEER_UNSELECTED, PEER_UNUSABLE };

/* What an input of the vendor's text cannot show, whatever was collected. */
enum input_gap_kind {
    GAP_RAW_DATA = 1 << 0,    /* it is such an input; the others may come with this */
    GAP_LAUNCHES = 1 << 1,    /* when the host launched the work */
    GAP_LAUNCH_ENDS = 1 << 2, /* how long that took */
    GAP_COPIES = 1 << 3,      /* any task but kernels and collectives */
    GAP_PEERS = 1 << 4,       /* the tasks of collectives */
    GAP_TRACE = 1 << 5,       /* it has no trace, which may hold all those */
    GAP_TIMELINE = 1 << 6, /* when the device worked, so the stated figures count; the next five come only with this */
    GAP_PARTS = 1 << 7,    /* how a step divides */
    GAP_LENGTH = 1 << 8,   /* how long anything but the kernels took */
    GAP_KERNELS = 1 << 9,  /* which kernels ran */
    GAP_SOME_TASKS = 1 << 10,   /* its tasks are only an excerpt */
    GAP_SOME_KERNELS = 1 << 11, /* and so are the stated kernels */
    /* These two come only with GAP_PEERS. */
    GAP_TRANSFER_TIMES = 1 << 12, /* when data moved: it states only sums for each link */
    GAP_TRANSFER_SIZES = 1 << 13, /* in what pieces some of those sums moved, so they are left out */
};

/* The table of the report that a finding rests on. */
enum evidence { EVIDENCE_OTHER, EVIDENCE_IDLE, EVIDENCE_KERNELS };

/* What a rank was doing when it waited for a peer. */
enum exchange { EXCHANGE_COLLECTIVE, EXCHANGE_SEND, EXCHANGE_RECEIVE };

enum slowdown_kind {
    SLOWDOWN_AI_CPU,
    SLOWDOWN_FREQUENCY,
    SLOWDOWN_NETWORK,
    SLOWDOWN_MEMORY,
    SLOWDOWN_FUSED_WAIT,
    SLOWDOWN_BETWEEN_PASSES, /* no finding of its own: it divides the idle time of a decode */

    SLOWDOWN_COUNT
};

/* The rows of each curve in curve_point. */
#define CURVE_POINTS 96

/* In the order of their values. */
extern const struct enumerator STEP_PARTS[], IDLE_STAGES[], STEP_FATES[], EXCHANGES[], FINDING_KINDS[];
/* The member of a step in JSON that holds each part. */
extern const char *const PART_KEYS[PART_COUNT];

#define NO_MODULE "(no module)"
/* Each divides a step's compute time, but for the two of host time, which divide nothing. */
enum cost_kind {
    COST_KERNEL,
    COST_OPERATOR,
    COST_SHAPE,
    COST_HOST,
    COST_CLASS,
    COST_MODULE,
    COST_CALL,
    COST_HOST_CALL,
    COST_KIND_COUNT
};

#endif
