/*
 * Replaces files below a folder so that each is always whole or absent. New files are written in a hidden folder
 * beside them and renamed at the end; a failure before that leaves the earlier ones as they were. One process at a
 * time holds a folder, and another waits for it. No link is followed below the root.
 */
#ifndef CLI_STAGING_H
#define CLI_STAGING_H

#include "analyse/base/files.h"

struct staging {
    struct memory *memory;
    const char *root, *path;
    int root_folder, folder;
    bool sync;
};

/* Fails if any folder on the way from `base` down to `relative` is a link. `base` may be NULL, which passes. */
bool staging_check_way(struct memory *memory, const char *base, const char *relative, struct error *error);

/* Creates the root if need be; `may_be_link` allows the root itself to be one. Close it even after a failure. */
bool staging_open(struct staging *staging, struct memory *memory, const char *root, bool may_be_link, bool sync,
                  struct error *error);
/* Discards what was not published. */
void staging_close(struct staging *staging);

/* Names are relative to the root, and may have one folder in front. */

/* Where to write the file that will get this name. */
const char *staging_path(const struct staging *staging, const char *name);
bool staging_publish(struct staging *staging, const char *name, struct error *error);
/* Stages and publishes a small file. */
bool staging_write(struct staging *staging, const char *name, const char *text, struct error *error);
/* A file that is not there is no error. */
bool staging_remove(struct staging *staging, const char *name, struct error *error);

#endif
