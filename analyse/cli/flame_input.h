/* Finds the perf samples in what `flame` is given. */
#ifndef CLI_FLAME_INPUT_H
#define CLI_FLAME_INPUT_H

#include "analyse/base/files.h"

/*
 * A file is taken as it is. A folder or an archive must hold, at any depth, the samples of just one host, or nothing
 * but one file. NULL on failure.
 */
const char *find_flame_input(struct memory *memory, const char *path, struct error *error);

#endif
