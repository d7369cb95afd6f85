/* Analyses one capture, from its raw files to its published outputs and manifest. */
#ifndef CLI_RANK_H
#define CLI_RANK_H

#include "analyse/cli/manifest.h"

/* What one capture may use, and where it reports. */
struct assignment {
    const struct site *site;
    unsigned threads;
    size_t memory;
    void (*exhausted)(void *context, const char *cause); /* as in struct memory_settings */
    void (*progress)(void *context, double share);       /* called from any thread, once it holds its output folder */
    void *context;
};

/* As capture_open, with the filter of --steps or --time. */
bool open_with_settings(struct capture *capture, struct memory *memory, const struct site *site,
                        const struct settings *settings, struct error *error);

/* Damage is no failure: the manifest's summary tells of it. After a failure, earlier outputs are whole or absent. */
bool analyse_capture(const struct settings *settings, const struct assignment *assignment, struct error *error);

#endif
