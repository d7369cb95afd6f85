/*
 * The supervisor's side of a capture: a folder, and the samplers that write to it. Of all the supervisors that share
 * an output folder on one host, one samples the host, and another takes over when it ends.
 */
#ifndef COLLECT_SUPERVISOR_HOST_CAPTURE_H
#define COLLECT_SUPERVISOR_HOST_CAPTURE_H

#include "collect/common/folder.h"
#include "collect/supervisor/plan.h"

#define MAX_SAMPLERS 512

/* One source in one capture. It lies in memory that the samplers share, until the last of them is gone. */
struct source_run {
    const struct source *source;
    char folder[PATH_MAX];
    size_t samplers;
    struct stream_tally tally;
    struct failure stopped; /* why a sampler gave up, if one did */
};

struct sampler_process {
    struct source_run *run;
    pid_t pid;
    int64_t deadline_ns; /* 0 until it is told to stop */
};

struct host_capture {
    const struct options *options;
    const struct plan *plan;
    const struct control *control;
    pid_t job;

    bool open;
    unsigned cycles;
    struct folder folder;
    struct settings settings; /* as they were when it opened */
    bool awaits_lock;
    int lock;

    /* Those of an earlier capture may still be finishing. */
    struct sampler_process samplers[MAX_SAMPLERS];
    size_t sampler_count;
};

/* Returns when the samplers that must not miss the job's start are running. */
void host_capture_open(struct host_capture *capture);

/* Does not wait for the samplers. */
void host_capture_close(struct host_capture *capture, const char *reason);

/* Reaps samplers and writes their outcomes, ends those that are overdue, and takes over the host when it is free. */
void host_capture_tend(struct host_capture *capture);

void host_capture_abandon(struct host_capture *capture);

#endif
