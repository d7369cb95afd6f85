/* The meaning of the small integers in tables/results/path.def. */
#ifndef SCHEMAS_PATH_H
#define SCHEMAS_PATH_H

#include "schemas/enumerations.h"

/* Why one moment cannot come before another. */
enum dependency_kind {
    AFTER_THREAD,      /* the order of the program */
    AFTER_HAND_OVER,   /* the same, from one of its threads to another, such as autograd's */
    AFTER_DEQUEUE,     /* the order on the task queue's thread */
    AFTER_STREAM,      /* the order on a stream */
    AFTER_EVENT,       /* an event or a notify, from its record to a wait */
    AFTER_GRAPH,       /* into and out of the replay of a graph */
    AFTER_SYNC,        /* the host waits for a device, for the task queue or for a collective */
    AFTER_STEP,        /* a step waits for all its work */
    AFTER_ENQUEUE,     /* this and the rest come with every launch, so the reduced graph keeps only some */
    AFTER_LAUNCH,      /* from a call to the work that it launched */
    AFTER_FULL_QUEUE,  /* an enqueue waits for room */
    AFTER_FULL_STREAM, /* a launch waits for room */
    DEPENDENCY_KIND_COUNT
};

/* What time is spent on. */
enum work_kind {
    WORK_HOST,
    WORK_GC,
    WORK_PAUSE,   /* a server waits for requests */
    WORK_LAUNCH,  /* on the task queue's thread */
    WORK_LATENCY, /* on a device, between the moment at which a task could start and its start */
    WORK_KERNEL,
    WORK_AI_CPU,
    WORK_COPY,
    WORK_OTHER_TASK,
    WORK_COLLECTIVE, /* what a collective takes beyond the payload of its slowest link */
    WORK_LINK,
    WORK_ABSENT_PEER, /* the wait for a rank without data */
    WORK_BUBBLE,      /* the wait of a send or a receive for its other end */
    WORK_UNKNOWN,
    WORK_KIND_COUNT
};

#define HOST_WORK (1U << WORK_HOST | 1U << WORK_GC | 1U << WORK_LAUNCH)
#define KERNEL_WORK (1U << WORK_KERNEL | 1U << WORK_AI_CPU)
#define COMMUNICATION_WORK (1U << WORK_COLLECTIVE | 1U << WORK_LINK)

/* Of a collective with more peers, the others are left out. */
#define MOST_LEGS 16

/* The first row of every rank's work_label. */
#define LATENCY_LABEL 0

/* The kinds of work as the critical path shows them. */
enum path_kind { PATH_HOST, PATH_LAUNCH, PATH_KERNEL, PATH_COPY, PATH_COMMUNICATION, PATH_UNKNOWN, PATH_KIND_COUNT };

enum gain_basis { GAIN_BOUND, GAIN_REPLAYED };

extern const struct enumerator DEPENDENCY_KINDS[], WORK_KINDS[], PATH_KINDS[], GAIN_BASES[];

#endif
