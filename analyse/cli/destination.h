/*
 * A file that the user names. It is replaced only by a whole new one; -, /dev/stdout and the like are just written.
 * Its date is sealed with its content hash and its origin, and an earlier file without that seal is kept, as guard.h
 * says.
 */
#ifndef CLI_DESTINATION_H
#define CLI_DESTINATION_H

#include "analyse/engine/staging.h"
#include "export/core/sink.h"

struct destination {
    struct sink sink;
    struct staging staging;
    bool is_staged;
    uint64_t origin; /* may be set once it is open: stands for the inputs, so that a file made from others is kept */
};

bool is_standard_output(const char *path);
/* The folder that it lies in; . for a stream. */
const char *destination_folder(struct memory *memory, const char *path);

/* Close it even after a failure. */
bool destination_open(struct destination *destination, struct memory *memory, const char *path, struct error *error);
/* Unless `is_whole`, the file is discarded, the error stays as it is, and the result is false. */
bool destination_close(struct destination *destination, bool is_whole, struct error *error);

#endif
