/* Analyses one capture, from its raw files to its published outputs and manifest. */
#ifndef ENGINE_ANALYSE_CAPTURE_H
#define ENGINE_ANALYSE_CAPTURE_H

#include "analyse/engine/manifest.h"
#include "analyse/engine/selection.h"

/* Holds no pointer, as it passes from one process to another. */
struct outcome {
    uint64_t fingerprint;       /* of the capture, as it was read */
    bool selects_nothing;       /* --steps or --time match nothing in it, so nothing was written */
    struct work_cost plan_cost; /* with --timings */
    size_t kept_files;
    char kept_folder[PATH_MAX];
};

/* What one capture may use, and where it reports. */
struct assignment {
    const struct capture_location *location;
    unsigned threads;
    size_t memory;
    void (*exhausted)(void *context, const char *cause); /* as in struct memory_settings */
    /* Called from any thread: without a stage once it holds its output folder, and then as each stage ends. */
    void (*progress)(void *context, const char *stage, double seconds, double share);
    void *context;
    struct outcome *outcome; /* may be NULL */
};

/* Damage is no failure: the manifest's summary tells of it. After a failure, earlier outputs are whole or absent. */
bool analyse_capture(const struct run_options *options, const struct assignment *assignment, struct error *error);

#endif
