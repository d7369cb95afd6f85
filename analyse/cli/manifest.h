/*
 * Where a capture's outputs go, and npuanalyse_manifest.json there: what they were made from, their sizes, and the
 * capture's summary. It is written after them, so outputs that match it are whole and need not be made again.
 */
#ifndef CLI_MANIFEST_H
#define CLI_MANIFEST_H

#include "analyse/capture/capture.h"
#include "analyse/cli/settings.h"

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

/* Whether it describes these inputs and options, and its files are as it says. Takes NULL. */
bool manifest_is_current(const json_t *manifest, const struct capture *capture, const struct settings *settings);
bool manifest_lists(const json_t *manifest, const char *key);
/* Whether it lists every output that the settings ask for. */
bool manifest_covers(const json_t *manifest, const struct settings *settings);

#endif
