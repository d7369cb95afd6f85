#include <signal.h>

#include "collect/common/clock.h"
#include "collect/supervisor/source.h"

bool wait_for_stop(int64_t ns)
{
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    struct timespec timeout = ns_timespec(ns);
    return sigtimedwait(&stop, NULL, &timeout) == SIGTERM;
}

bool pacer_next(struct pacer *pacer)
{
    if (pacer->stopping)
        return false;
    if (pacer->samples == 0) {
        pacer->due_ns = steady_ns();
    } else {
        pacer->due_ns += ((steady_ns() - pacer->due_ns) / pacer->interval_ns + 1) * pacer->interval_ns;
        while (!(pacer->stopping = wait_for_stop(pacer->due_ns - steady_ns())) && steady_ns() < pacer->due_ns)
            continue;
    }
    if (pacer->stopping && pacer->samples > 1 && steady_ns() - pacer->taken_ns < SECOND_NS)
        return false;
    if (pacer->stopping)
        raise(SIGTERM); /* left pending, it keeps the last sample short */
    pacer->taken_ns = steady_ns();
    pacer->samples++;
    return true;
}
