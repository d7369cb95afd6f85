/*
 * Replaces the outputs that one manifest lists by those of the next: a capture's, or a job's. All the old files are
 * cleared before the first new one appears, so the two are never mixed, and what an interrupted run leaves of the old
 * ones still has its manifest. A manifest lists {"files": {name: size}, "content hashes": {name: content hash},
 * "provenance"}.
 */
#ifndef ENGINE_REPLACEMENT_H
#define ENGINE_REPLACEMENT_H

#include "analyse/engine/staging.h"
#include "export/core/sink.h"

struct staged_file {
    const char *name;
    const struct sink *sink; /* if it made nothing, an earlier file of ours goes, and another's stays */
};

struct replacement {
    struct staging *staging;
    const char *manifest_name;
    json_t *manifest;      /* gets the new files; those that it lists already stay */
    const json_t *earlier; /* may be NULL */
    bool is_poorer;        /* the same sources may give less now than they did */
    const struct staged_file *files;
    size_t count;
};

/* The caller then writes the manifest. */
bool replace_outputs(const struct replacement *replacement, struct error *error);
bool manifest_write(const json_t *manifest, struct staging *staging, const char *name, struct error *error);
/* By their sizes. Takes NULL. */
bool manifest_files_are_there(const json_t *manifest, struct memory *memory, const char *root);

#endif
