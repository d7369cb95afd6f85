/* One capture's folder, with its manifest and metadata. */
#ifndef COLLECT_COMMON_FOLDER_H
#define COLLECT_COMMON_FOLDER_H

#include "collect/common/control.h"

struct folder {
    char path[PATH_MAX]; /* empty until folder_create() succeeds */
    char parent[PATH_MAX];
    char stem[256];     /* worker and pid */
    const char *suffix; /* after the time */
    int64_t start_ns;
    json_t *manifest; /* the owner adds what it knows, and calls folder_save() */
};

/* Notes that a capture begins now. Nothing is on disk yet, so a process that records nothing leaves nothing. */
void folder_begin(struct folder *folder, const struct control *control, bool of_host, unsigned cycle);

bool folder_create(struct folder *folder, json_t *metadata, struct failure *failure);

/* Write the manifest, and add `metadata` to what the folder has. Both warn when they fail. */
void folder_save(const struct folder *folder);
void folder_save_metadata(const struct folder *folder, json_t *metadata);

/* For the folder of a process that has ended. */
void folder_replace_manifest(const char *path, const json_t *manifest);

/* Appends `value` to the manifest's array `key` unless it is there. Takes `value`. */
void folder_list(struct folder *folder, const char *key, json_t *value);

/* Marks the capture as finished, if it is on disk, and frees the manifest. */
void folder_end(struct folder *folder, const char *reason);

/* Removes a folder that holds nothing but its manifest and metadata, and frees the manifest. */
void folder_discard(struct folder *folder);

#endif
