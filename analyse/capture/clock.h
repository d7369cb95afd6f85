/* Converts a counter's stamps to wall-clock ns, with integer arithmetic that is exact and rounds down. */
#ifndef CAPTURE_CLOCK_H
#define CAPTURE_CLOCK_H

#include "analyse/base/common.h"

/* Every time lies between 0 and this, whatever the stamp, so that differences and short sums cannot overflow. */
#define LATEST_TIME ((int64_t)1 << 62)

struct clock {
    uint64_t anchor_stamp;
    int64_t anchor_time;
    uint64_t whole, fraction; /* ns a tick; the fraction counts 2^-64 */
};

/* A frequency of 0, or one that no counter has, makes a tick one ns. */
struct clock clock_anchored(uint64_t stamp, int64_t time, double mhz);

static inline int64_t clamp_time(int64_t time)
{
    return time < 0 ? 0 : MIN(time, LATEST_TIME);
}

static inline int64_t clock_time(const struct clock *clock, uint64_t stamp)
{
    bool is_earlier = stamp < clock->anchor_stamp;
    uint64_t ticks = is_earlier ? clock->anchor_stamp - stamp : stamp - clock->anchor_stamp;
    uint128_t part = (uint128_t)ticks * clock->fraction;
    uint128_t ns = (uint128_t)ticks * clock->whole + (uint64_t)(part >> 64);
    /* The fraction was rounded up, so a whole result leaves a remainder below the number of ticks. */
    ns += is_earlier && (uint64_t)part > ticks;
    int64_t distance = (int64_t)MIN(ns, (uint128_t)LATEST_TIME - 1);
    return clamp_time(clock->anchor_time + (is_earlier ? -distance : distance));
}

#endif
