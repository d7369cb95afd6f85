/* What a fuzz target does with its files. Each runner gets the folder that holds them, and a place for outputs. */
#ifndef TESTS_FUZZ_RUNNERS_H
#define TESTS_FUZZ_RUNNERS_H

#include "analyse/base/memory.h"

/* The name of the file in the folder, for runners that take one. */
#define ONE_FILE "file"

struct runner {
    const char *name; /* NULL ends the list */
    void (*run)(struct memory *memory, char *folder, char *output);
};

extern const struct runner RUNNERS[];

/* These lie apart, because the collector's names clash with the analyser's. */
void parse_collector_settings(const char *text, size_t length);
void parse_hccn_text(const char *text);

#endif
