/* --steps and --time, applied to one capture. */
#ifndef ENGINE_SELECTION_H
#define ENGINE_SELECTION_H

#include "analyse/capture/capture.h"
#include "analyse/cli/settings.h"

/* As capture_open, with the filter. */
bool open_with_settings(struct capture *capture, struct memory *memory, const struct capture_location *location,
                        const struct settings *settings, struct error *error);

/*
 * Finds out whether the filter matches nothing, and writes nothing. It decodes as little as will tell. Fails if the
 * capture cannot be opened, or if it matches nothing and is damaged, as what was asked for may then be lost.
 */
bool check_selection(struct memory *memory, const struct settings *settings, const struct capture_location *location,
                     unsigned threads, bool *selects_nothing, struct error *error);

/* Such as "a step that --steps names". */
const char *selection_name(const struct settings *settings);

#endif
