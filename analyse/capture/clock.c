#include "analyse/capture/clock.h"

struct clock clock_anchored(uint64_t stamp, int64_t time, double mhz)
{
    /* Side files give MHz with six decimals, which is whole Hz. */
    uint64_t hertz = mhz >= 1e-3 && mhz <= 1e6 ? (uint64_t)(mhz * 1e6 + 0.5) : 1000000000;
    uint128_t rest = (uint128_t)(1000000000 % hertz) << 64;
    return (struct clock){stamp, MAX(MIN(time, LATEST_TIME), -LATEST_TIME), 1000000000 / hertz,
                          (uint64_t)((rest + hertz - 1) / hertz)};
}
