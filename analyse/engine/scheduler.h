/* Runs captures in processes of their own, within the run's totals, so that one that fails costs only itself. */
#ifndef ENGINE_SCHEDULER_H
#define ENGINE_SCHEDULER_H

#include "analyse/engine/capture_list.h"
#include "analyse/engine/listener.h"

/*
 * Runs the pending ones, the largest first. SIGINT, SIGTERM and SIGHUP end the workers, discard what they had begun,
 * and then end this process by the same signal.
 */
void schedule_captures(struct memory *memory, const struct run_options *options, const struct capture_runs *runs,
                       const struct listener *listener);

#endif
