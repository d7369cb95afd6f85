/* --steps and --time, applied to one capture. */
#ifndef ENGINE_SELECTION_H
#define ENGINE_SELECTION_H

#include "analyse/capture/capture.h"
#include "analyse/engine/run_options.h"

/* As capture_open, with the filter. */
bool open_with_options(struct capture *capture, struct memory *memory, const struct capture_location *location,
                       const struct run_options *options, struct error *error);

/*
 * Finds out whether the filter matches nothing, and writes nothing. It decodes as little as will tell. Fails if the
 * capture cannot be opened, or if it matches nothing and is damaged, as what was asked for may then be lost.
 */
bool check_selection(struct memory *memory, const struct run_options *options, const struct capture_location *location,
                     unsigned threads, bool *selects_nothing, struct error *error);

/* Such as "a step that --steps names". */
const char *selection_name(const struct run_options *options);

/* Whether a server has a batch among the chosen steps or times. Reads served_batch. */
bool has_chosen_batch(const struct profile *profile);

#endif
