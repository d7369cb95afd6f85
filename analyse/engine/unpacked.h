/*
 * The one folder in --scratch that takes all that a process unpacks. It is removed however the process ends: on exit
 * and on SIGINT, SIGTERM and SIGHUP before it does, and after any other end at once. Use it from one thread.
 */
#ifndef ENGINE_UNPACKED_H
#define ENGINE_UNPACKED_H

#include "analyse/base/files.h"

/* A path that ends in `name` and does not exist yet, for what `original` holds. NULL on failure. */
const char *unpacked_place(struct memory *memory, const char *scratch, const char *original, const char *name,
                           struct error *error);

/* The text with each such path replaced by its original, as in run.zip/rank0. It may be `text` itself. */
const char *with_original_paths(struct memory *memory, const char *text);

#endif
