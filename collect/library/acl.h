/* ACL profiling, which makes CANN write its own PROF_* folder. For the library's thread. */
#ifndef COLLECT_LIBRARY_ACL_H
#define COLLECT_LIBRARY_ACL_H

#include "collect/common/settings.h"

/*
 * Bit N of `devices` is the driver's device N; starting with none can hang. `parent` is where the host's lock is kept.
 * A stop fails when CANN has left nothing in `folder`.
 */
bool acl_start(const struct settings *settings, uint64_t devices, const char *folder, const char *parent,
               struct failure *failure);
bool acl_stop(const char *folder, struct failure *failure);

/* Starting takes seconds. A program that exits meanwhile calls `finish` before CANN's own exit handlers. */
void acl_guard_exit(void (*finish)(void));

void acl_forget_after_fork(void);

#endif
