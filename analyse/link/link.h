/* The passes that join tables. cli/passes.def says which tables each one reads and writes. */
#ifndef LINK_LINK_H
#define LINK_LINK_H

#include "analyse/model/profile.h"

typedef void linker(struct profile *profile);

linker link_launches, link_runs, link_tasks, link_device_markers, link_collectives, link_arrows;
linker link_pmu, link_caches, link_aicpu, link_expansions;
linker link_op_tree, link_queue, link_enqueue_owners, link_dispatches, link_marker_owners, link_backward, link_frames;
linker link_steps, link_step_ranges, link_window, link_device_shifts, link_allocations, link_ge_allocations;
/* These put mspti's records into the tables that CANN's raw files fill, so that every later pass serves both. */
linker link_activities, link_activity_marks, link_activity_memory;

#endif
