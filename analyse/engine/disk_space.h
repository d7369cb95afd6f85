/* Checks before a run that its outputs, and what it may spill, have room. */
#ifndef ENGINE_DISK_SPACE_H
#define ENGINE_DISK_SPACE_H

#include "analyse/engine/capture_list.h"
#include "analyse/engine/listener.h"

/* Fails, saying how much is needed, if the pending captures cannot fit; only warns if they may not. */
bool check_disk_space(struct memory *memory, const struct run_options *options, const struct capture_runs *runs,
                      const struct listener *listener, struct error *error);

#endif
