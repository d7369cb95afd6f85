/* Ties the counters of a PROF folder to the wall clock. Where a side file is lost, it estimates from what is left. */
#ifndef INPUT_CANN_ANCHORS_H
#define INPUT_CANN_ANCHORS_H

#include "analyse/capture/capture.h"

/* Sets the clocks of the host and of every device. The chip must be known, and the raw files listed and in order. */
void set_cann_clocks(struct capture *capture);

/* Of a side file; a device's ends in its number. The budget owns it. */
char *side_path(struct capture *capture, const struct cann_folder *folder, const char *name);

#endif
