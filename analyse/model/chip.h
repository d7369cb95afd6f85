/* Everything in which chips differ, with a member for each difference. capture/chips.c has the table. */
#ifndef MODEL_CHIP_H
#define MODEL_CHIP_H

#include "schemas/metrics.h"

#include <stdbool.h>
#include <stdint.h>

enum task_log_format { LOG_HWTS, LOG_STARS, LOG_STARS_WIDE };

/* The events behind a hit rate. A list ends at its first NO_EVENT. */
#define NO_EVENT 0xFFFF
struct cache_events {
    uint16_t requests[3], hits[3], misses[3];
};

struct chip {
    unsigned platform;
    const char *name;
    enum task_log_format log;
    double counter_mhz;       /* nominal, for when info.json is lost */
    bool has_batches;         /* flips tell the rounds of 16-bit task ids apart, given a recent driver */
    bool has_two_sides;       /* cube and vector cores count apart, under aic_ and aiv_ */
    bool times_pmu_records;   /* a PMU record is stamped within its task; otherwise only their order pairs them */
    bool shows_unused_device; /* the vendor draws overlap tracks even for a device that did no work */
    bool has_frequency_lane;
    bool logs_aicpu_apart; /* AI CPU tasks are in ts_track, not in the task log */
    unsigned pmu_counters;
    enum pmu_family pmu_family;
    struct cache_events l2;
    unsigned ddr_word_bytes; /* what one DDR event moves */
};

#endif
