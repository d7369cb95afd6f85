/* Time for progress and timings. It never reaches an output. */
#ifndef BASE_STOPWATCH_H
#define BASE_STOPWATCH_H

#include <time.h>

static inline double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline double seconds_now(void)
{
    return seconds_on(CLOCK_MONOTONIC);
}

#endif
