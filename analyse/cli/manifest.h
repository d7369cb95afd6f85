/*
 * Where a capture's outputs go, and npuanalyse_manifest.json there: what they were made from, their sizes, and the
 * capture's summary. It is written after them, so outputs that match it are whole and need not be made again.
 */
#ifndef CLI_MANIFEST_H
#define CLI_MANIFEST_H

#include "analyse/capture/capture.h"
#include "analyse/cli/settings.h"
#include "analyse/cli/staging.h"

#define MANIFEST_FILE "npuanalyse_manifest.json"

/* The folder that the names of the outputs are relative to. */
const char *output_root(struct memory *memory, const struct settings *settings, const struct site *site);
/* NULL if the capture's layout or traits have no such output. */
const char *output_name(const struct capture *capture, const struct output *output);
const char *manifest_name(const struct site *site);

/* These return new references. */

/* NULL if there is none that this release understands. */
json_t *manifest_read(struct memory *memory, const struct settings *settings, const struct site *site);
/* One without outputs: {"format", "version", "inputs", "steps", "outputs": [key], "files": {name: size}, "summary"}. */
json_t *manifest_create(const struct capture *capture, const struct settings *settings);

/* These take NULL. It is current if it describes these inputs and options, and its files are as it says. */
bool manifest_describes(const json_t *manifest, const struct capture *capture, const struct settings *settings);
bool manifest_files_are_there(const json_t *manifest, struct memory *memory, const char *root);
bool manifest_is_current(const json_t *manifest, const struct capture *capture, const struct settings *settings);
bool manifest_lists(const json_t *manifest, const char *key);
/* Whether it lists every output that the settings ask for. */
bool manifest_covers(const json_t *manifest, const struct settings *settings);
/* Whether the capture needs no analysis. */
bool outputs_are_current(const struct capture *capture, const struct settings *settings);

/* Publishes what the sink has made and lists it; if it made nothing, removes the file of that name. */
bool manifest_publish(json_t *manifest, struct staging *staging, const char *name, const struct sink *sink,
                      struct error *error);
bool manifest_write(const json_t *manifest, struct staging *staging, const char *name, struct error *error);

/* Reads a capture's summary into the buffer, and checks it. */
bool summary_read(const struct settings *settings, const struct site *site, struct buffer *bytes, uint32_t *checksum,
                  struct error *error);
bool summary_is_whole(struct memory *memory, const struct settings *settings, const struct site *site,
                      struct error *error);

/* Waits for a run that is replacing the capture's outputs, and keeps others off until the caller closes the result. */
int hold_outputs(struct memory *memory, const struct settings *settings, const struct site *site);

#endif
