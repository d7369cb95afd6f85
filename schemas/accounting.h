/* The meaning of the small integers in tables/findings.def, and their names in JSON and in analysis.db. */
#ifndef SCHEMAS_ACCOUNTING_H
#define SCHEMAS_ACCOUNTING_H

#include "schemas/enumerations.h"

/* A moment of a step belongs to the first of these that applies. */
enum step_part { PART_COMPUTE, PART_PEER_WAIT, PART_COMMUNICATION, PART_COPY, PART_IDLE, PART_COUNT };

/* Where the work that ends a gap was while the device idled. */
enum idle_stage {
    STAGE_HOST,    /* not yet issued by the framework */
    STAGE_GC,      /* the same, while Python collected garbage */
    STAGE_QUEUE,   /* in torch_npu's task queue */
    STAGE_LAUNCH,  /* being handed to the device */
    STAGE_DEVICE,  /* handed over, and not yet begun */
    STAGE_UNKNOWN, /* no launch was recorded */
    STAGE_COUNT,
};

/* What a rank was doing when it waited for a peer. */
enum exchange { EXCHANGE_COLLECTIVE, EXCHANGE_SEND, EXCHANGE_RECEIVE };

enum hindrance_kind { HINDRANCE_AI_CPU, HINDRANCE_FREQUENCY, HINDRANCE_NETWORK, HINDRANCE_MEMORY, HINDRANCE_COUNT };

/* The rows of each curve in curve_point. */
#define CURVE_POINTS 96
/* The first curve, if there is one of this name. */
#define ALLOCATED_CURVE "Memory allocated"

/* In the order of their values. */
extern const struct enumerator STEP_PARTS[], IDLE_STAGES[], EXCHANGES[], HINDRANCES[];
/* The member of a step in JSON that holds each part. */
extern const char *const PART_KEYS[PART_COUNT];

#endif
