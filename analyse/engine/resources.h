/* What this process may use, by its affinity mask, its cgroups, its resource limits and Slurm's variables. */
#ifndef ENGINE_RESOURCES_H
#define ENGINE_RESOURCES_H

#include "analyse/base/memory.h"

/* `root` is where /proc and /sys are found: "" but in tests. */
unsigned allowed_cores(struct memory *memory, const char *root);
size_t allowed_memory(struct memory *memory, const char *root);
/* The same for one of several processes that a launcher started on this host, and may have bound to cores. */
unsigned share_of_cores(unsigned allowed, unsigned sharers);

/* Where to spill: SLURM_TMPDIR or TMPDIR, or else /var/tmp, which unlike /tmp is seldom held in memory. */
const char *scratch_folder(void);

#endif
