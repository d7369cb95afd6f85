/* What the verbs that read captures share. They take one capture at a time, and write nothing beside it. */
#ifndef CLI_VERB_H
#define CLI_VERB_H

#include "analyse/cli/common_options.h"
#include "analyse/cli/exit_status.h"
#include "analyse/engine/capture_list.h"
#include "analyse/engine/plan.h"
#include "analyse/model/job.h"

/* One folder that a verb reads. The budget owns it, but for what verb_input_close releases. */
struct verb_input {
    struct memory *memory;
    struct run_options settings;
    struct capture_locations locations;
    struct capture_runs runs; /* those that --ranks leaves, by rank */
    json_t *captures;         /* of each that was visited: its path, rank, status, and problems or error */
    size_t visited, failed, damaged;
    unsigned added_traits; /* of each capture that is visited */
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

/* Instead of visits: makes jobs in `memory`, from saved digests where those are current. Fails if none is read. */
bool verb_input_load_jobs(struct verb_input *input, struct memory *memory, struct jobs *jobs, struct error *error);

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
/* Also fails if none can be opened. */
bool verb_input_visit_all(struct verb_input *input, const struct visit *visit, struct error *error);
/* Of a verb that has answered. */
int verb_input_status(const struct verb_input *input);

/* A verb that takes one input and no options of its own. */
struct plain_verb {
    const char *name, *help;
    /* Gets an input with captures. Returns the exit status, and sets the error for EXIT_FAILED. */
    int (*answer)(struct verb_input *input, bool as_json, struct error *error);
};

int run_plain_verb(struct memory *memory, const struct plain_verb *verb, int count, char *const *words);

#endif
