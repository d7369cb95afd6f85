/* Looks at the captures in an output folder, by their manifests. */
#ifndef COLLECT_SUPERVISOR_CENSUS_H
#define COLLECT_SUPERVISOR_CENSUS_H

#include "collect/common/session.h"

struct counted_capture {
    char *folder;
    json_t *manifest;
    bool of_session;
    bool of_host;
};

struct census {
    struct counted_capture *captures; /* by name, with the recent ones of other sessions */
    size_t count;

    /* These are of the session alone. */
    size_t process_captures;
    size_t host_captures;
    int64_t bytes;
};

/* Those of the session count if they began at `since_ns` or later. The caller frees the result. */
struct census census_take(const struct session *session, const char *directory, int64_t since_ns);
void census_free(struct census *census);

#endif
