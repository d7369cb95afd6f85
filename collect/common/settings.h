/*
 * What to capture and for how long. The command line and the settings file both set these by key, so one parser
 * checks both. Keys that msServiceProfiler has keep its names and meanings.
 */
#ifndef COLLECT_COMMON_SETTINGS_H
#define COLLECT_COMMON_SETTINGS_H

#include <jansson.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "collect/common/message.h"

#define SETTINGS_LIST_MAX 2048
#define SETTINGS_UNSET (-1)
#define AIC_METRICS_NONE 0xFF

enum device_mode { DEVICE_NONE, DEVICE_ACL, DEVICE_MSPTI, DEVICE_AUTO };

/* TORCH_OFFERED: taken because no source was named, and so given up when the settings file picks a device mode. */
enum torch_mode { TORCH_OFF, TORCH_OFFERED, TORCH_NAMED };

enum { SCHEDULE_WAIT, SCHEDULE_WARMUP, SCHEDULE_ACTIVE, SCHEDULE_REPEAT, SCHEDULE_SKIP_FIRST, SCHEDULE_PARTS };
enum { ACTIVITY_CPU = 1, ACTIVITY_NPU = 2 };

/* Plain data: copy it freely. Times are seconds, and a limit or rate of 0 is none. */
struct settings {
    bool enable;
    bool metric_enable;
    char directory[PATH_MAX];
    char worker_name[192];

    int64_t span_level;
    char domains[SETTINGS_LIST_MAX];

    double delay;       /* from the start of the session */
    double duration;    /* from the end of the delay */
    double time_limit;  /* of each capture */
    int64_t step_limit; /* SETTINGS_UNSET for none */
    int64_t max_size;

    int64_t device; /* enum device_mode */
    int64_t level;
    int64_t acl_flags; /* 0: they follow from the level */
    double acl_time_limit;
    int64_t aic_metrics; /* ACL's number, or SETTINGS_UNSET */
    bool l2_cache;
    bool mstx;
    char api_filter[SETTINGS_LIST_MAX];
    char kernel_filter[SETTINGS_LIST_MAX];

    int64_t torch; /* enum torch_mode */
    bool has_schedule;
    int64_t schedule[SCHEDULE_PARTS];
    int64_t activities;
    int64_t torch_steps;
    bool record_shapes;
    bool with_stack;
    bool with_modules;
    bool profile_memory;
    bool child_threads;

    double hccn_interval;
    double imc_interval;
    double npu_memory_hz;
    double host_usage_hz;
    int64_t perf_hz;
};

void settings_defaults(struct settings *settings);

/* The reason for a refusal says what was expected, and leaves naming the key to the caller. */
bool settings_set(struct settings *settings, const char *key, const json_t *value, struct failure *failure);

/* Sets every key of `object`, skipping unknown ones. After a failure `settings` is partly changed. */
bool settings_apply(struct settings *settings, json_t *object, struct failure *failure);

/* For manifests and the Python hook. The caller owns the result. */
json_t *settings_describe(const struct settings *settings);

#endif
