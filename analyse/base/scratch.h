/*
 * Memory that lives in an unlinked file. Disk space is reserved when a region is mapped, so a full disk is an error
 * there and never a fault later. A thread of its own watches the resident size of the process, and drops the regions'
 * pages before it reaches the limit; their contents stay in the file.
 */
#ifndef BASE_SCRATCH_H
#define BASE_SCRATCH_H

#include "analyse/base/error.h"

#include <stddef.h>

struct scratch;

/* A NULL folder means /var/tmp; a limit of 0 leaves paging to the kernel. */
struct scratch *scratch_open(const char *folder, size_t resident_limit, struct error *error);
/* Takes NULL. Every region must have been unmapped. */
void scratch_close(struct scratch *scratch);

/* Zeroed, or NULL with the cause. */
void *scratch_map(struct scratch *scratch, size_t bytes, struct error *error);
void scratch_unmap(struct scratch *scratch, void *address);

#endif
