/* Shows on stderr how far a run is: a bar on a terminal, and otherwise a plain line now and then. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include "analyse/base/common.h"

struct progress {
    bool is_silent, on_terminal, is_drawn;
    size_t total; /* captures */
    double started, shown;
};

struct progress progress_start(size_t total, bool is_silent);
void progress_update(struct progress *progress, size_t finished, double share);
/* Takes the bar off the screen. */
void progress_end(struct progress *progress);

#endif
