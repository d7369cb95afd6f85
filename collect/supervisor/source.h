/*
 * A host source. Each of its samplers is a process of its own, so one that hangs or crashes takes nothing with it.
 * A sampler is told to stop by SIGTERM, which it keeps blocked, and gets that signal when the supervisor dies too.
 */
#ifndef COLLECT_SUPERVISOR_SOURCE_H
#define COLLECT_SUPERVISOR_SOURCE_H

#include <sys/types.h>

#include "collect/common/session.h"
#include "collect/common/stream.h"
#include "collect/supervisor/options.h"

struct sampling {
    const struct options *options;
    const struct settings *settings;
    const struct session *session;
    const char *parent; /* of the folder */
    const char *folder;
    struct stream_tally *tally; /* the sampler keeps it up to date, for the source's outcome */
    size_t index;               /* among the source's samplers */
    pid_t job;                  /* 0 without one */
    int ready_fd;               /* a source that holds the job back closes this when the job may start */
};

struct source {
    const char *name; /* its option, without the dashes */
    const char *unit; /* what the tally counts, if not readings */
    bool of_whole_host;
    bool holds_job_back;
    int stop_seconds; /* how long a sampler may take to finish */

    /* Whether the host has its program, library or hardware at all, or else a reason. NULL: every host has. */
    bool (*is_installed)(const struct options *options, struct failure *failure);

    /* Finds out what there is to sample, and keeps it for the samplers. Returns their number, or 0 with a reason. */
    size_t (*probe)(const struct options *options, struct failure *failure);

    /* Samples until told to stop. False with a reason when it had to give up. */
    bool (*sample)(const struct sampling *sampling, struct failure *failure);
};

extern const struct source hccn_source, imc_source, npu_memory_source, host_usage_source, perf_source;

/* Opens one of the sampler's streams. */
static inline void sampling_open(const struct sampling *sampling, struct stream *stream, const char *name)
{
    stream_init(stream, sampling->folder, name);
    stream->tally = sampling->tally;
}

/* About how many bytes the text of the recording that perf is making in `folder` will take. */
int64_t perf_text_to_come(const struct options *options, const char *folder);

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
