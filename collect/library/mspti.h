/* mspti's activity records, copied with their strings into a queue. For the library's thread. */
#ifndef COLLECT_LIBRARY_MSPTI_H
#define COLLECT_LIBRARY_MSPTI_H

#include "collect/common/session.h"
#include "collect/common/stream.h"

/* At load and in a forked child. `wake` is called when the queue should be drained soon. */
void mspti_reset(void (*wake)(void));

/* False in the forked child of a process that has used mspti: the library's threads are gone there. */
bool mspti_usable(void);

bool mspti_start(const struct session *session, const struct settings *settings, struct failure *failure);

/* mspti holds back a buffer that is not full, and delivers nothing at exit: call this on a timer. */
void mspti_flush(void);
void mspti_stop(void);

bool mspti_is_empty(void);
void mspti_drain(struct stream *stream);

/* Without that, the releases before March 2026 never learn of a device. */
bool mspti_is_preloaded(void);

/* Those reported since the start, whatever the filters made of them. */
uint64_t mspti_kernels(void);

/* The devices that ran kernels or collectives since the start: bit N is device N. */
uint64_t mspti_devices(void);

#endif
