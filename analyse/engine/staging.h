/*
 * Replaces files below a folder so that each is always whole or absent. New files are written in a hidden folder
 * beside them and renamed at the end; a failure before that leaves the earlier ones as they were. One process at a
 * time holds a folder, and another waits for it. No link is followed below the root, and nothing is
 * deleted or replaced but through the guard.
 */
#ifndef ENGINE_STAGING_H
#define ENGINE_STAGING_H

#include "analyse/engine/guard.h"

struct staging {
    struct memory *memory;
    const char *root, *path;
    int root_folder, folder;
    bool sync;
    struct guard guard; /* still tells what was kept after staging_close */
};

/* Fails if any folder on the way from `base` down to `relative` is a link. `base` may be NULL, which passes. */
bool staging_check_way(struct memory *memory, const char *base, const char *relative, struct error *error);

/*
 * Creates the root if need be. One that `is_users` may be a link, and takes the files that are kept; any other is a
 * folder of outputs, and they go beside it. Close it even after a failure.
 */
bool staging_open(struct staging *staging, struct memory *memory, const char *root, bool is_users, bool sync,
                  struct error *error);
/* Discards what was not published. */
void staging_close(struct staging *staging);

/* Names are relative to the root, and may have one folder in front. */

/* Where to write the file that will get this name. */
const char *staging_path(const struct staging *staging, const char *name);
/* A name that is free already is no error. */
bool staging_clear(struct staging *staging, const char *name, struct expendable expendable, struct error *error);
/* What still has the name is kept. */
bool staging_publish(struct staging *staging, const char *name, struct error *error);
/* Stages a small file, clears its name and publishes it. `remade` is as in struct expendable. */
bool staging_write(struct staging *staging, const char *name, const void *bytes, size_t length, struct content remade,
                   struct error *error);

#endif
