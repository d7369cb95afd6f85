/* ACL profiling, which makes CANN write its own PROF_* folder. All but the watch is for the library's thread. */
#ifndef COLLECT_LIBRARY_ACL_H
#define COLLECT_LIBRARY_ACL_H

#include "collect/common/settings.h"

/*
 * Asks CANN to report each device that is set or reset. `changed` runs inside the program's call. mspti needs the
 * same slot, so this must not be called while mspti is subscribed.
 */
bool acl_watch_devices(void (*changed)(void), struct failure *failure);

/* The devices that are set now: bit N is device N. */
uint64_t acl_devices(void);

/* Starting with no device can hang, so `devices` must not be 0. `parent` is where the host's lock is kept. */
bool acl_start(const struct settings *settings, uint64_t devices, const char *folder, const char *parent,
               struct failure *failure);
bool acl_stop(struct failure *failure);

/* Starting takes seconds. A program that exits meanwhile calls `finish` before CANN's own exit handlers. */
void acl_guard_exit(void (*finish)(void));

void acl_forget_after_fork(void);

#endif
