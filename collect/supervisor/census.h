/* Looks at the captures that one session has left in a folder, by their manifests. */
#ifndef COLLECT_SUPERVISOR_CENSUS_H
#define COLLECT_SUPERVISOR_CENSUS_H

#include "collect/common/session.h"

struct census {
    size_t process_captures;
    size_t host_captures;
    size_t with_operators;
    int64_t bytes;
};

/* Counts the captures that began at `since_ns` or later. */
struct census census_take(const struct session *session, const char *directory, int64_t since_ns);

#endif
