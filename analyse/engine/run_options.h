/* What a run is asked to do. Its strings and ranges are borrowed, and must outlive the run. */
#ifndef ENGINE_RUN_OPTIONS_H
#define ENGINE_RUN_OPTIONS_H

#include "analyse/base/ranges.h"
#include "analyse/engine/shard.h"
#include "analyse/model/facts.h"
#include "export/core/output.h"

#define LEAST_MEMORY (32 * MIB)

struct run_options {
    const char *folder, *output_folder; /* the second is NULL without -o */
    bool only_databases;
    const char *only; /* output keys with commas between them, or NULL */
    struct ranges ranks, steps;
    struct stretch time;
    const char *selection_text; /* tells one --steps or --time from another; "" without them */
    struct peaks peaks;
    const char *const *marked_functions; /* as in struct facts. No saved digest will do for them */
    unsigned threads;
    size_t memory;
    const char *scratch;
    struct shard shard;
    bool merge, force, sync, timings;
};

bool is_requested(const struct run_options *options, const struct output *output);
/* False if --only leaves them out: nothing is then said about jobs. */
bool wants_digests(const struct run_options *options);

#endif
