/* The options of the main command, checked. */
#ifndef CLI_SETTINGS_H
#define CLI_SETTINGS_H

#include "analyse/base/error.h"
#include "analyse/base/ranges.h"
#include "analyse/engine/shard.h"
#include "export/core/output.h"

#include <stdio.h>

#define LEAST_MEMORY (32 * MIB)

struct settings {
    const char *folder, *output_folder; /* the second is NULL without -o */
    bool only_databases;
    const char *only; /* output keys with commas between them, or NULL */
    struct ranges ranks, steps;
    struct stretch time;
    const char *selection_text; /* tells one --steps or --time from another; "" without them */
    unsigned threads;
    size_t memory;
    const char *scratch;
    struct shard shard;
    bool merge, force, sync, json, quiet, timings, help, version;
};

bool parse_settings(struct memory *memory, int count, char *const *words, struct settings *settings,
                    struct error *error);
void print_help(FILE *out);

bool is_requested(const struct settings *settings, const struct output *output);
/* False if --only leaves them out: nothing is then said about jobs. */
bool wants_digests(const struct settings *settings);

#endif
