/* Chooses the captures of a run, and opens each just far enough to know its rank, its size and what it still needs. */
#ifndef CLI_SURVEY_H
#define CLI_SURVEY_H

#include "analyse/cli/manifest.h"

struct capture_run {
    const struct site *site;
    uint64_t raw_bytes;
    int64_t rank;
    enum { RUN_PENDING, RUN_UP_TO_DATE, RUN_ANALYSED, RUN_FAILED } state;
    bool is_stale;     /* it failed because --merge found the summary of other data */
    const char *error; /* if it failed */
};

struct capture_runs {
    struct capture_run *items; /* in the order of the sites */
    size_t count;
    size_t unselected_count; /* those that --ranks left out, which lie behind the others */
};

/* Those that --shard and --ranks leave. With --merge none is pending: one without a current summary has failed. */
struct capture_runs survey_captures(struct memory *memory, const struct settings *settings, const struct sites *sites);

#endif
