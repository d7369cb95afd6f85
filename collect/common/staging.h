/*
 * CANN refuses to write below a path that holds a quote, a '%', a '$' and the like. For such a folder it writes
 * elsewhere, and what it wrote is moved in afterwards. Until then a link in the folder says where that is.
 */
#ifndef COLLECT_COMMON_STAGING_H
#define COLLECT_COMMON_STAGING_H

#include <limits.h>

#include "collect/common/message.h"

/* A path that CANN accepts: `folder` itself, else a new folder above it on its file system, else one in /tmp. */
bool staging_begin(const char *folder, char place[PATH_MAX], struct failure *failure);

/* Moves in what was staged for `folder`, if anything was. After a failure the data is still where the reason says. */
bool staging_end(const char *folder, struct failure *failure);

/* The bytes that are staged for `folder`. */
long long staging_size(const char *folder);

#endif
