/* Opens and closes this process's captures as the control, the step limit and the program's requests demand. */
#ifndef COLLECT_LIBRARY_CONDUCTOR_H
#define COLLECT_LIBRARY_CONDUCTOR_H

#include "collect/common/session.h"
#include "collect/npucollect.h"

#define REPLY_MAX 65536

enum request {
    REQUEST_NOTHING,
    REQUEST_SYNC, /* only waits for one turn */
    REQUEST_START,
    REQUEST_STOP,
    REQUEST_FOLDER,
    REQUEST_NEXT_FOLDER,
    REQUEST_SETTINGS,
    REQUEST_FINISH
};

/* What it needs from the thread that runs it. */
struct conductor_calls {
    void (*wake)(void);
    void (*finish)(void);
};

/* At load and in a forked child. */
void conductor_reset(const struct conductor_calls *calls);

/* These are for the library's thread. A turn is due each CONTROL_PERIOD_NS, and when it is woken. */
void conductor_begin(const struct session *session);
void conductor_take_turn(bool woken);

/* Returns an npucollect_result. `text`, of REPLY_MAX bytes, brings a start's directory and takes the reply. */
int conductor_serve(enum request request, char *text);

/* These are for any thread. */
unsigned conductor_capture_number(void);
void conductor_step(void);
void conductor_set_callback(enum npucollect_moment moment, npucollect_callback *callback, void *context);
void conductor_yield_device(void);
void conductor_lock(void);
void conductor_unlock(void);

#endif
