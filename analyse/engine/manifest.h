/*
 * Where a capture's outputs go, and npuanalyse_manifest.json there: what they were made from, their content hashes, and
 * the capture's summary. It is written after them, so outputs that match it are whole and need not be made again.
 */
#ifndef ENGINE_MANIFEST_H
#define ENGINE_MANIFEST_H

#include "analyse/capture/capture.h"
#include "analyse/engine/replacement.h"
#include "analyse/engine/run_options.h"
#include "analyse/input/vendor_folders.h"

/* The capture's folder, or its like below -o. */
const char *capture_root(struct memory *memory, const struct run_options *options,
                         const struct capture_location *location);
/* Whether the outputs go to npuanalyse_output, and not to the usual place. */
bool spares_results(const struct run_options *options, const struct capture_location *location);
/* The folder that the names of the outputs are relative to. */
const char *output_root(struct memory *memory, const struct run_options *options,
                        const struct capture_location *location);
/* As staging_open, on that folder. */
bool stage_outputs(struct staging *staging, struct memory *memory, const struct run_options *options,
                   const struct capture_location *location, struct error *error);
/* NULL if the capture's layout or traits have no such output. */
const char *output_name(const struct capture *capture, const struct output *output);
const char *manifest_name(const struct capture_location *location);

/* These return new references. */

/* NULL if there is none that this release understands. */
json_t *manifest_read(struct memory *memory, const struct run_options *options,
                      const struct capture_location *location);
/* One without outputs: {"format", "version", "inputs", "steps", "outputs": [key], "summary"}, and what replacement.h
 * needs. */
json_t *manifest_create(struct capture *capture, const struct run_options *options);

/* Once it is written: spares later runs the reading of the inputs, for as long as nothing touches them. */
void manifest_seal(const struct capture *capture, const struct run_options *options);

/* These take NULL. It is current if it describes these inputs and options, and its files are as it says. */
bool manifest_has_peaks(const json_t *manifest, const struct run_options *options);
bool manifest_is_of_run(const json_t *manifest, uint64_t fingerprint, const struct run_options *options);
bool manifest_describes(const json_t *manifest, struct capture *capture, const struct run_options *options);
bool manifest_is_current(const json_t *manifest, struct capture *capture, const struct run_options *options);
bool manifest_is_complete(const json_t *manifest);
/* The content hash of the capture that it was made from. */
uint64_t manifest_source(const json_t *manifest);
bool manifest_lists(const json_t *manifest, const char *key);
/* Whether it lists every output that the options ask for. */
bool manifest_covers(const json_t *manifest, const struct run_options *options);
/* Whether the capture needs no analysis. A partial result always does, as its cause may have been mended. */
bool outputs_are_current(struct capture *capture, const struct run_options *options);

/* Reads a capture's summary into the buffer, and checks it. */
bool digest_read(const struct run_options *options, const struct capture_location *location, struct buffer *bytes,
                 uint32_t *checksum, struct error *error);
bool digest_is_whole(struct memory *memory, const struct run_options *options, const struct capture_location *location,
                     struct error *error);

/*
 * Keeps writers off the capture's outputs until the caller closes the result. That is -1 if they have no folder, or if
 * a writer has it and the caller would not wait.
 */
int hold_outputs(struct memory *memory, const struct run_options *options, const struct capture_location *location,
                 bool waits);

#endif
