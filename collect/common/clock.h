/* Wall-clock time stamps every record; monotonic time paces samples and timeouts. */
#ifndef COLLECT_COMMON_CLOCK_H
#define COLLECT_COMMON_CLOCK_H

#include <stdint.h>
#include <time.h>

#define MILLISECOND_NS INT64_C(1000000)
#define SECOND_NS INT64_C(1000000000)

static inline int64_t timespec_ns(struct timespec time)
{
    return time.tv_sec * SECOND_NS + time.tv_nsec;
}

/* A negative time is zero. */
static inline struct timespec ns_timespec(int64_t ns)
{
    return ns < 0 ? (struct timespec){0, 0} : (struct timespec){ns / SECOND_NS, ns % SECOND_NS};
}

static inline int64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return timespec_ns(now);
}

static inline int64_t wall_ns(void)
{
    return clock_ns(CLOCK_REALTIME);
}

static inline int64_t steady_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

static inline int64_t seconds_ns(double seconds)
{
    return (int64_t)(seconds * (double)SECOND_NS);
}

#endif
