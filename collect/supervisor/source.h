/*
 * A host source. Each of its samplers is a process of its own, so one that hangs or crashes takes nothing with it.
 * A sampler is told to stop by SIGTERM, which it keeps blocked, and gets that signal when the supervisor dies too.
 */
#ifndef COLLECT_SUPERVISOR_SOURCE_H
#define COLLECT_SUPERVISOR_SOURCE_H

#include <sys/types.h>

#include "collect/supervisor/options.h"

struct sampling {
    const struct options *options;
    const struct settings *settings;
    const char *folder;
    size_t index; /* among the source's samplers */
    pid_t job;    /* 0 without one */
    int ready_fd; /* a source that holds the job back closes this when the job may start */
};

struct source {
    const char *name; /* its option, without the dashes */
    bool of_whole_host;
    bool holds_job_back;
    int stop_seconds; /* how long a sampler may take to finish */

    /* Finds out what there is to sample, and keeps it for the samplers. Returns their number, or 0 with a reason. */
    size_t (*probe)(const struct options *options, struct failure *failure);

    /* Samples until told to stop. False with a reason when it had to give up. */
    bool (*sample)(const struct sampling *sampling, struct failure *failure);
};

extern const struct source hccn_source, imc_source, npu_memory_source, host_usage_source, perf_source;

/* Paces samples on a fixed grid, so that the time that a sample takes does not add up. */
struct pacer {
    int64_t interval_ns;
    int64_t due_ns;
    int64_t taken_ns;
    unsigned samples;
    bool stopping;
};

/*
 * Waits for the next sample's time; false when there is none. A stop gives one last sample if that adds a rate: when
 * it is only the second, or a second has passed.
 */
bool pacer_next(struct pacer *pacer);

/* True when SIGTERM came within `ns`. */
bool wait_for_stop(int64_t ns);

#endif
