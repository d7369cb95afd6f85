/*
 * Lets the library's thread finish the capture before SIGTERM, SIGINT or SIGHUP ends the process, as SIGTERM ends
 * every worker of a multiprocessing.Pool. It takes only the signals that the program has left at their default, and
 * the process still dies of the signal, at most 5 s later.
 */
#ifndef COLLECT_LIBRARY_LAST_SIGNAL_H
#define COLLECT_LIBRARY_LAST_SIGNAL_H

#include <pthread.h>
#include <stdbool.h>

/* Call once the process has something to lose, and not at load: Python would take our handler for a stranger's. */
void last_signal_guard(void);

/* Whether there is a thread that will finish the capture. Clearing it lets a waiting signal through. */
void last_signal_set_thread(bool running);

bool last_signal_is_waiting(void);

/*
 * For every mutex that the library's thread needs. A thread that is signalled while it holds one goes on until it has
 * released them all, and dies then: waiting where it was would keep the capture from being finished.
 */
void library_lock(pthread_mutex_t *mutex);
void library_unlock(pthread_mutex_t *mutex);
/* Whether the calling thread will die when it has released them. */
bool last_signal_is_deferred(void);

#endif
