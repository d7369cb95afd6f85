/*
 * Unpacks what people send: a zip, a tar, or one compressed file, each known by its bytes. Only folders and regular
 * files are made, and only below the target: no link is, so none can be followed. schemas/limits.def bounds the size.
 */
#ifndef CAPTURE_ARCHIVE_H
#define CAPTURE_ARCHIVE_H

#include "analyse/base/files.h"

enum packing { PACKING_NONE, PACKING_ONE_FILE, PACKING_ARCHIVE };

/* What cannot be read is not packed. */
enum packing packing_of(const char *path);

/* Members that are links, devices or pipes. The budget owns the name. */
struct left_out {
    size_t count;
    const char *first;
};

/*
 * `target` must not exist: it becomes the archive's folder, or the one file. A failure leaves some of it behind, and
 * names the archive and the member.
 */
bool unpack_into(struct memory *memory, const char *path, enum packing packing, const char *target,
                 struct left_out *left_out, struct error *error);

#endif
