/* Finds the captures at or below a folder, at any depth, in the order of their paths, by asking the input formats. */
#ifndef CAPTURE_FIND_H
#define CAPTURE_FIND_H

#include "analyse/capture/format.h"

/* Of the folder beside a file that takes its outputs. */
#define FILE_FOLDER_SUFFIX "_analysis"

/* The files that no format took. */
struct unclaimed_files {
    size_t count;
    const char *paths[64]; /* the first of them */
};

/*
 * `input` is a folder, or a regular file. The budget owns the result. Fails only if `input` itself cannot be
 * read. Links are followed, each folder once.
 */
bool find_captures(struct memory *memory, const char *input, struct capture_locations *locations,
                   struct unclaimed_files *unclaimed, struct error *error);

#endif
