/* What the side files and the command line say about one capture. Known before any pass runs, and constant. */
#ifndef MODEL_FACTS_H
#define MODEL_FACTS_H

#include "analyse/base/ranges.h"
#include "analyse/model/chip.h"
#include "schemas/codes.h"
#include "schemas/metrics.h"
#include "schemas/traits.h"

#include <jansson.h>

/* The device's place in a pid of the trace; the last value stands for the host. */
#define HOST_DEVICE 31
#define MOST_PMU_COUNTERS 10

struct event_list {
    uint32_t ids[MOST_PMU_COUNTERS]; /* position i names counter i */
    size_t count;
};

struct pmu_settings {
    const char *group; /* empty unless counters were read task by task */
    struct event_list events;
    unsigned cores;
    double mhz;
};

struct device_facts {
    uint32_t id;         /* physical */
    int64_t start, end;  /* of its session; the end is NO_INTEGER if the process was killed */
    int64_t clock_start; /* when its counter was tied to the host's clock */
    struct pmu_settings pmu[SIDE_COUNT];
};

/* The roofs that options give; 0 where none does. */
struct peaks {
    double tflops, gb_per_s;
};

struct facts {
    unsigned traits; /* enum trait */
    int64_t rank;    /* -1 if none was recorded */
    uint32_t pid;
    const char *process_name, *host_name, *host_uid;
    const char *host_mac;                                 /* empty if unknown */
    int64_t host_boot;                                    /* when its monotonic clock was 0; 0 if unknown */
    const char *cann_version, *torch_npu_version, *level; /* empty if unknown */
    int64_t start, end;                                   /* as in device_facts; 0 and NO_INTEGER if unknown */
    const struct chip *chip;                              /* NULL without a PROF folder */
    bool uses_batches, replays_dynamically;
    bool lacks_queue_file;        /* torch.op_mark, which is also absent where the task queue was off */
    struct device_facts *devices; /* by id */
    size_t device_count;
    json_t *metadata;                    /* profiler_metadata.json, or an empty object */
    json_t *clocks;                      /* how raw stamps were converted, for the record */
    struct ranges steps;                 /* from --steps */
    struct stretch time;                 /* from --time */
    const char *const *marked_functions; /* the texts of --what-if function:, with NULL behind them; may be NULL */
    struct peaks peaks;
};

/* NULL if the capture has no folder for it. */
static inline const struct device_facts *facts_device(const struct facts *facts, uint32_t id)
{
    for (size_t i = 0; i < facts->device_count; i++)
        if (facts->devices[i].id == id)
            return &facts->devices[i];
    return NULL;
}

static inline int64_t device_session_start(const struct facts *facts, uint32_t id)
{
    const struct device_facts *device = facts_device(facts, id);
    return device ? device->start : facts->start;
}

static inline bool has_wide_task_ids(const struct facts *facts)
{
    return facts->chip && facts->chip->log == LOG_STARS_WIDE;
}

static inline uint32_t layer_pid(const struct facts *facts, unsigned layer, uint32_t device)
{
    return facts->pid << 10 | layer << 5 | device;
}

#endif
