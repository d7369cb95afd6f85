/* Finds the captures at or below a folder, at any depth, in the order of their paths, by asking the input formats. */
#ifndef CAPTURE_FIND_H
#define CAPTURE_FIND_H

#include "analyse/capture/format.h"

/*
 * `input` is a folder, or a file that is a capture. The budget owns the result. Fails only if `input` itself cannot be
 * read. Links are followed, each folder once.
 */
bool find_captures(struct memory *memory, const char *input, struct capture_locations *locations, struct error *error);

#endif
