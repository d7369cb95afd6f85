/* What npucollect recorded of each source: what it captured, or why not. It is repeated as notes and damage. */
#ifndef INPUT_COLLECTED_OUTCOMES_H
#define INPUT_COLLECTED_OUTCOMES_H

#include "analyse/capture/capture.h"

/* Start with the capture alone. */
struct outcomes {
    const struct capture *capture;
    struct {
        uint64_t count;
        const char *text;
    } states[3];
};

/* Adds those of a folder with these entries. Another session's host folder gives only what it sampled of the host. */
void outcomes_add(struct outcomes *outcomes, const char *folder, const struct listing *listing, bool of_own_session);

/* `warnings` is the manifest's list, which is all that a folder with no outcome files says of a failure. */
void outcomes_raise(struct outcomes *outcomes, const json_t *warnings);

#endif
