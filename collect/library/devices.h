/*
 * Which devices the program has set, by the driver's ids.
 *
 * CANN's runtime tells libprofapi.so of each change. CANN 9.0 passes that on to one listener, and 8.5 to none, so the
 * library stands in for the function that the runtime calls. That takes being preloaded; a library that was loaded
 * later takes the listener's slot, or on 8.5 asks. It never makes the runtime's first call, which would fix
 * ASCEND_RT_VISIBLE_DEVICES before the program has set it.
 */
#ifndef COLLECT_LIBRARY_DEVICES_H
#define COLLECT_LIBRARY_DEVICES_H

#include <stdint.h>

#include "collect/common/message.h"

#define MAX_DEVICES 64

/* At load and in a forked child. `changed` runs inside the program's call. */
void devices_reset(void (*changed)(bool any_is_set), bool preloaded);

/* mspti needs the same slot, so this must not be called while mspti is subscribed. For the library's thread. */
bool devices_watch(struct failure *failure);

/* Those that are set now: bit N is device N. For the library's thread. */
uint64_t devices_now(void);

/* Whether the program has been heard to set any. */
bool devices_were_set(void);

/* The id by which the program knows a device that it has set. */
uint32_t devices_program_id(uint32_t device);

#endif
