/*
 * Decides when a capture is open, from the session, the settings file and the limits. The supervisor and every
 * process of the job each run one of these, and reach the same answer. What only one of them can know, that it has
 * made its steps or that the size limit is reached, it announces in a small file in the output folder.
 *
 * One thread owns a control.
 */
#ifndef COLLECT_COMMON_CONTROL_H
#define COLLECT_COMMON_CONTROL_H

#include "collect/common/clock.h"
#include "collect/common/session.h"
#include "collect/common/settings_file.h"

#define CONTROL_PERIOD_NS (100 * MILLISECOND_NS)

enum limit { LIMIT_STEPS, LIMIT_SIZE };

struct control {
    const struct session *session;
    struct settings base;     /* from the command line */
    struct settings settings; /* in force */
    struct settings_file file;
    char directory[PATH_MAX]; /* where the open capture goes */
    bool polled;
    bool armed; /* a capture is asked for and has not been opened yet */
    bool open;
    bool by_request; /* opened by the program, so neither `enable` nor the session's end closes it */
    int64_t opened_ns;
    int64_t last_step_ns; /* the owner keeps this up to date */
    const char *stop_reason;
};

void control_init(struct control *control, const struct session *session, bool quiet);

/* Updates `settings` and `open`. True when the settings changed. */
bool control_poll(struct control *control);

/* Opens a capture at the program's request, below `directory` unless that is empty. */
void control_open(struct control *control, const char *directory);
void control_close(struct control *control, const char *reason);

/* Closes the capture and tells the others. A process that still steps gets `grace_ns` for each further step. */
void control_announce(struct control *control, enum limit limit, int64_t grace_ns);

/* No capture will open any more. */
bool control_exhausted(const struct control *control);

void control_remove_announcements(const struct control *control);

#endif
