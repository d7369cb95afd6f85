/* Turns what the user named, a folder, an archive or a file, into the captures in it. The input is never changed. */
#ifndef ENGINE_OPEN_INPUT_H
#define ENGINE_OPEN_INPUT_H

#include "analyse/capture/find.h"

/* The budget owns it. What was unpacked stays until the process ends. */
struct opened_input {
    struct capture_locations locations;
    const char *output_folder; /* stands in for -o if it was unpacked; else NULL */
    const char *warning;       /* or NULL */
};

/* Fails unless it finds a capture, and then says what it saw and what would do. */
bool open_input(struct memory *memory, const char *path, const char *scratch, struct opened_input *input,
                struct error *error);

/* The folder that an archive was unpacked to; any other path as it is. NULL on failure. */
const char *unpack_if_archive(struct memory *memory, const char *path, const char *scratch, const char **warning,
                              struct error *error);

/* A new object with its "path", and its "file" if it is a lone one, as the user would name them. */
json_t *describe_location(struct memory *memory, const struct capture_location *location);

/* The folder that a file lies in, as its path spells it. */
const char *folder_of(struct memory *memory, const char *file);

#endif
