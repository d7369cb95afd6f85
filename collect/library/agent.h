/*
 * The library's own thread. It alone opens and closes captures, calls the vendor's libraries and writes files, with
 * every signal blocked, so the job's threads neither wait for a disk nor get a signal because of us.
 *
 * The thread starts on first use. In a preloaded process it starts when a device is set, or at once if mspti or a
 * settings file must be attended to. A forked child starts afresh.
 */
#ifndef COLLECT_LIBRARY_AGENT_H
#define COLLECT_LIBRARY_AGENT_H

#include "collect/library/conductor.h"

/* Settles whether a capture is open, if that is still undecided. */
void agent_attach(void);

/* The first call in a process waits for its folder, so that even a process that is killed at once is seen to be cut. */
void agent_before_first_record(void);

/* Returns an npucollect_result. A start takes a directory; asking for the folder or the settings gives a reply. */
int agent_ask(enum request request, const char *directory, char *reply, size_t reply_size);

/* Waits for the thread, if there is one, to act on what the conductor has just been told. */
void agent_sync(void);

void agent_finish(void);

#endif
