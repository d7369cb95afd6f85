/* What a source gave in one capture. Whoever knows writes it into the capture's folder, in a file for each source. */
#ifndef COLLECT_COMMON_OUTCOME_H
#define COLLECT_COMMON_OUTCOME_H

#include "collect/common/message.h"

/* From best to worst. OUTCOME_EMPTY is a source that worked, and had nothing to record. */
enum outcome_state { OUTCOME_NONE, OUTCOME_CAPTURED, OUTCOME_EMPTY, OUTCOME_FAILED };

struct outcome {
    enum outcome_state state;
    char text[sizeof(struct failure)]; /* what was captured, or why not */
};

/* Replaces what the folder said of this source. An empty `folder` is one that is not on disk, and gets nothing. */
void outcome_write(const char *folder, const char *source, enum outcome_state state, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* OUTCOME_NONE when the folder says nothing of this source. */
struct outcome outcome_read(const char *folder, const char *source);

#endif
