/*
 * The one place that decides whether a file may go. It may if it is empty, or if the caller vouches for exactly its
 * bytes. Any other file is moved to npuanalyse_kept/<number>/, unless an equal one is kept there already. SQLite's
 * logs go with their database.
 */
#ifndef ENGINE_GUARD_H
#define ENGINE_GUARD_H

#include "analyse/base/content_hash.h"
#include "analyse/base/files.h"

/* Zeros vouch for nothing. */
struct expendable {
    struct content fresh;  /* what takes its place */
    struct content remade; /* what we wrote there earlier, from inputs that still exist */
};

struct guard {
    struct memory *memory;
    const char *base; /* the folder that takes npuanalyse_kept */
    bool sync;
    const char *opened; /* the numbered folder that it has made; NULL until a file is moved */
    const char *folder; /* where the files are now; NULL if there are none */
    size_t files;
};

/* Frees the name `name`, which lies in the open folder `parent` and is found at `path`. */
bool guard_clear(struct guard *guard, int parent, const char *name, const char *path, struct expendable expendable,
                 struct error *error);

/* Appends {"folder", "files"} to an array, unless there are no files. */
void list_kept(struct memory *memory, json_t *kept, const char *folder, size_t files);

/* What results are made from: {"sources": [content hash], "part": whether --steps or --time cut them}. A new reference.
 */
json_t *provenance_create(bool is_part);
void provenance_add(json_t *provenance, uint64_t source);
/* Whether every source of the earlier results is still at hand, and no whole gives way to a part. Takes NULL. */
bool provenance_covers(const json_t *fresh, const json_t *earlier);

/* 16 hex digits, and back; 0 for anything else. */
json_t *json_of_content_hash(uint64_t content_hash);
uint64_t content_hash_of_json(const json_t *text);

#endif
