/* Checks before a run that its outputs, and what it may spill, have room. */
#ifndef CLI_DISK_SPACE_H
#define CLI_DISK_SPACE_H

#include "analyse/cli/scheduler.h"

/* Fails, saying how much is needed, if the pending jobs cannot fit; only warns if they may not. */
bool check_disk_space(struct memory *memory, const struct settings *settings, const struct capture_job *jobs,
                      size_t count, struct error *error);

#endif
