/* The meaning of the small integers in the tables of an inference server. */
#ifndef SCHEMAS_SERVING_H
#define SCHEMAS_SERVING_H

#include "schemas/enumerations.h"

/* What a row of a server says of one request. */
enum request_news {
    NEWS_ARRIVED,
    NEWS_WAITS,        /* it entered the queue of waiting requests */
    NEWS_QUEUED,       /* it entered a queue that has no name */
    NEWS_LEFT_QUEUE,   /* either of those */
    NEWS_LEFT_RUNNING, /* it was taken from the running requests */
    NEWS_OUTPUT,       /* a step's tokens reached the front end */
    NEWS_DETOKENISED,  /* the same, or those of many steps at once */
    NEWS_REPLIED,      /* something was sent after the last token */
    NEWS_FINISHED,
    NEWS_PROMPT_TOKENS,
    NEWS_OUTPUT_TOKENS,
    NEWS_CACHE_HIT, /* in millionths of its tokens */
};

/* The order is that of SERVICE_ROW_NAMES. */
enum service_row {
    ROW_BATCH_SCHEDULE,
    ROW_BATCH_PROCESSING,
    ROW_HAND_OVER, /* MindIE's Execute, which ends before the batch has run */
    ROW_MODEL_EXEC,
    ROW_RUNNER_EXEC,
    ROW_FORWARD,
    ROW_POSTPROCESS,
    SERVICE_ROW_COUNT,
};

#define SERVICE_ROW_NAMES                                                            \
    ((const struct enumerator[]){{ROW_BATCH_SCHEDULE, "BatchSchedule"},              \
                                 {ROW_BATCH_PROCESSING, "batchFrameworkProcessing"}, \
                                 {ROW_HAND_OVER, "Execute"},                         \
                                 {ROW_MODEL_EXEC, "modelExec"},                      \
                                 {ROW_RUNNER_EXEC, "modelRunnerExec"},               \
                                 {ROW_FORWARD, "forward"},                           \
                                 {ROW_POSTPROCESS, "postprocess"},                   \
                                 {0}})

/* Of a batch, the bits of its entries together. */
enum batch_class { BATCH_OTHER, BATCH_PREFILL, BATCH_DECODE, BATCH_MIXED };
#define BATCH_CLASSES             \
    ((const struct enumerator[]){ \
        {BATCH_OTHER, "other"}, {BATCH_PREFILL, "prefill"}, {BATCH_DECODE, "decode"}, {BATCH_MIXED, "mixed"}, {0}})

/* The rows of the table `latency`. */
enum latency_kind { LATENCY_QUEUE, LATENCY_TTFT, LATENCY_TPOT, LATENCY_TOTAL, LATENCY_KIND_COUNT };
#define LATENCY_KINDS             \
    ((const struct enumerator[]){ \
        {LATENCY_QUEUE, "queue"}, {LATENCY_TTFT, "ttft"}, {LATENCY_TPOT, "tpot"}, {LATENCY_TOTAL, "total"}, {0}})

/* From this share of its blocks on, a KV cache is full. */
#define FULL_CACHE 0.95

#endif
