/* What the verbs that read captures share. They take one capture at a time, and write nothing beside it. */
#ifndef CLI_VERB_H
#define CLI_VERB_H

#include "analyse/cli/arguments.h"
#include "analyse/engine/capture_list.h"
#include "analyse/engine/plan.h"

/* The options that mean what they do for the main command, as they were typed. */
struct common_options {
    const char *ranks, *steps, *time, *threads, *memory, *scratch;
    bool json, help;
};

/* clang-format off */
#define COMMON_OPTIONS(common) \
    {"ranks", .value = &(common).ranks}, {"steps", .value = &(common).steps}, {"time", .value = &(common).time}, \
    {"jobs", 'j', .value = &(common).threads}, {"memory", .value = &(common).memory}, \
    {"scratch", .value = &(common).scratch}, {"json", .flag = &(common).json}, {"help", 'h', .flag = &(common).help}
/* clang-format on */

#define COMMON_HELP                                                                                    \
    "  --ranks 0-7,12     only these ranks\n"                                                          \
    "  --steps 3-5        only these profiler steps\n"                                                 \
    "  --time 0.5-2       only these seconds after each capture's start; either end may be left out\n" \
    "  -j N, --memory 2G, --scratch FOLDER\n"                                                          \
    "                     as for npuanalyse DIR\n"                                                     \
    "  --json             print the result as JSON\n"

/* One folder that a verb reads. The budget owns it, but for what verb_input_close releases. */
struct verb_input {
    struct memory *memory;
    struct settings settings;
    struct capture_locations locations;
    struct capture_runs runs; /* those that --ranks leaves, by rank */
    json_t *captures;         /* of each that was visited: its path, rank, status, and problems or error */
    size_t visited, failed, damaged;
};

/* A failure is wrong usage. Close it either way. */
bool verb_input_configure(struct verb_input *input, struct memory *memory, const struct common_options *options,
                          const char *folder, struct error *error);
/* Fails unless it finds a capture. */
bool verb_input_find(struct verb_input *input, struct error *error);
/* Prints the warnings about its captures. */
void verb_input_close(struct verb_input *input);

/* A budget with the limit of --memory, which the caller destroys. Running out of it ends the program. */
struct memory *verb_input_budget(const struct verb_input *input);

struct visit {
    struct export *export;   /* may be NULL */
    const char *kept_tables; /* may be NULL */
    unsigned ignored_traits;
    /* Sees the kept tables. May be NULL. */
    void (*look)(void *context, const struct capture *capture, const struct profile *profile);
    void *context;
};

/* A capture that cannot be opened is only counted. Fails if the export does. */
bool verb_input_visit(struct verb_input *input, const struct capture_run *run, const struct visit *visit,
                      struct error *error);

#endif
