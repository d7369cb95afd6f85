/* Decides what npuanalyse flame reads and writes, and refuses a clash before anything is written. */
#ifndef CLI_FLAME_FILES_H
#define CLI_FLAME_FILES_H

#include "analyse/base/error.h"
#include "analyse/base/memory.h"

/* NULL for a file that is not read or written. */
struct flame_files {
    const char *input, *config;
    const char *svg, *folded, *call_stacks;
};

/* Takes those that the user named, and fills in the defaults. A folder or archive as the input becomes its samples. */
bool choose_flame_files(struct memory *memory, struct flame_files *files, struct error *error);

#endif
