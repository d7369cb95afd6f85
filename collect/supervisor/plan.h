/* Decides, before the job starts, which sources are used: those named, or every one that this host offers. */
#ifndef COLLECT_SUPERVISOR_PLAN_H
#define COLLECT_SUPERVISOR_PLAN_H

#include "collect/common/session.h"
#include "collect/supervisor/source.h"

extern const struct source *const host_sources[HOST_SOURCE_COUNT];

struct plan {
    size_t samplers[HOST_SOURCE_COUNT]; /* 0 for a source that is not used */
    bool hook_python;
    bool preload_library;
    bool preload_mspti;
    char library[PATH_MAX];
    char python_folder[PATH_MAX];
};

/* Fails when a named source cannot work. Completes the session with the settings and what the probes found. */
bool plan_make(struct plan *plan, struct options *options, struct session *session, struct failure *failure);

/* Whether a host source runs under these settings, which may switch it off by its rate. */
bool plan_samples(const struct plan *plan, enum source_id source, const struct settings *settings);

/* In the job's process: sets the variables that bring in the library and the Python hook. */
bool plan_prepare_environment(const struct plan *plan, const struct session *session);

#endif
