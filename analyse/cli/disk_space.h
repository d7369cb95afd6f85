/* Checks before a run that its outputs, and what it may spill, have room. */
#ifndef CLI_DISK_SPACE_H
#define CLI_DISK_SPACE_H

#include "analyse/cli/survey.h"

/* Fails, saying how much is needed, if the pending captures cannot fit; only warns if they may not. */
bool check_disk_space(struct memory *memory, const struct settings *settings, const struct capture_runs *runs,
                      struct error *error);

#endif
