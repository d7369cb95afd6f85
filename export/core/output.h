/*
 * An output is one file, written by a chain of steps. Each step declares the tables that it reads, so that writing
 * starts before the model is complete. An output without data rows creates no file.
 */
#ifndef EXPORT_CORE_OUTPUT_H
#define EXPORT_CORE_OUTPUT_H

#include "analyse/base/error.h"
#include "analyse/model/profile.h"
#include "export/core/sink.h"

struct output;

/* One output while it is being written. */
struct export
{
    const struct output *output;
    const struct profile *profile; /* as the current step sees it */
    struct sink sink;
    void *state; /* the writer's, from step to step */
};

struct writer {
    size_t (*step_count)(const struct output *output);
    void (*declare)(const struct output *output, size_t step, unsigned traits, struct table_set *reads);
    bool (*write)(struct export *export, size_t step, struct error *error);
    /* Frees the state, after the last step or after a failure. May be NULL. */
    void (*release)(struct export *export);
    /*
     * The second half of each step but the last. It reads the same tables, through a profile of its own, and runs
     * beside the later steps: only the last waits for it. May be NULL.
     */
    bool (*write_aside)(struct export *export, const struct profile *profile, size_t step, struct error *error);
};

struct output {
    const char *key; /* for --only */
    /* Below ASCEND_PROFILER_OUTPUT, and below a bare PROF folder; NULL where that layout lacks it. %r stands for
     * _ and the rank, if there is one, and %t for the capture's 14 digits. */
    const char *file, *bare_file;
    const struct writer *writer;
    const void *views; /* of the writer's kind */
    /* For FUNCTION_WRITER. */
    bool (*function)(const struct profile *profile, struct sink *sink, struct error *error);
    const char *reads;
    struct condition only;
    bool with_databases;   /* also written by --export db */
    bool after_all_passes; /* it reports what they found */
};

extern const struct writer CSV_WRITER, TRACE_WRITER, DB_WRITER, FUNCTION_WRITER;

#endif
