/*
 * Watches the JSON settings file. It is only ever read. A file that is missing, half-written or wrong changes nothing,
 * and is warned of at the start, or once it has stayed so for a second.
 */
#ifndef COLLECT_COMMON_SETTINGS_FILE_H
#define COLLECT_COMMON_SETTINGS_FILE_H

#include "collect/common/settings.h"

#define SETTINGS_FILE_MAX 65536

struct settings_file {
    const char *path;
    bool quiet;                   /* another process does the warning */
    char text[SETTINGS_FILE_MAX]; /* as last seen: two saves can have the same time stamp */
    size_t length;
    int64_t modified_ns;
    struct failure problem;
    int64_t warn_at_ns; /* 0 when there is nothing to warn of */
};

/* True when the file was saved anew and is valid. `settings` holds the base before, and the result after. */
bool settings_file_poll(struct settings_file *file, struct settings *settings);

/* Takes UTF-8, with or without a byte order mark, and UTF-16 with one. */
bool settings_parse(const char *text, size_t length, struct settings *settings, struct failure *failure);

#endif
