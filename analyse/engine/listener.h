/* The engine prints nothing: it tells a listener. Every function must be set, and gets the context first. */
#ifndef ENGINE_LISTENER_H
#define ENGINE_LISTENER_H

#include "analyse/base/workers.h"

struct conclusion;

struct listener {
    void *context;
    /* One sentence: a failure, or a warning that begins with "warning: ". */
    void (*message)(void *context, const char *text);
    /* The run ends without a conclusion, for this cause. */
    void (*failed)(void *context, const char *cause);
    /* A stage has ended. May be called from any thread of a worker process. */
    void (*timed)(void *context, const char *stage, double seconds);
    /* Around the work of the worker processes. `share` is of their raw bytes, from 0 to 1. */
    void (*work_begins)(void *context, size_t captures);
    void (*work_advances)(void *context, size_t finished_captures, double share);
    void (*work_ends)(void *context, struct work_cost cost);
    /* Once, when all is written. The conclusion lives only during the call. */
    void (*concluded)(void *context, const struct conclusion *conclusion);
    /* Memory ran out while jobs were merged. Must not return. */
    void (*exhausted)(void *context, const char *cause);
};

#endif
