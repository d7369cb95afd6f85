/* Chooses the captures of a run, and opens each just far enough to know its rank, its size and what it still needs. */
#ifndef ENGINE_CAPTURE_LIST_H
#define ENGINE_CAPTURE_LIST_H

#include "analyse/engine/manifest.h"

struct capture_run {
    const struct capture_location *location;
    uint64_t raw_bytes;
    uint64_t fingerprint; /* that its manifest has, or will have */
    int64_t rank;
    enum { RUN_PENDING, RUN_UP_TO_DATE, RUN_ANALYSED, RUN_SELECTS_NOTHING, RUN_FAILED } state;
    bool is_stale;     /* it failed because --merge found the summary of other data */
    const char *error; /* if it failed */
    size_t kept_files; /* that its analysis moved aside */
    const char *kept_folder;
    /* Set by read_results, unless it failed. */
    json_t *summary;   /* its manifest's; the run owns the reference */
    uint64_t source;   /* for a provenance: stands for its raw data, and for whether all of that could be read */
    uint32_t checksum; /* of its saved summary */
};

struct capture_runs {
    struct capture_run *items; /* in the order of the locations */
    size_t count;
    size_t unselected_count; /* those that --ranks left out, which lie behind the others */
};

/* Those that --shard and --ranks leave. With --merge none is pending: one without a current summary has failed. */
struct capture_runs list_captures(struct memory *memory, const struct run_options *options,
                                  const struct capture_locations *locations);

#endif
