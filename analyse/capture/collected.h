/* The part of a capture that npucollect wrote. */
#ifndef CAPTURE_COLLECTED_H
#define CAPTURE_COLLECTED_H

#include "analyse/capture/capture.h"

/* Whether a folder with these entries is a capture by npucollect's files alone. May set the site's rank. */
bool is_collected_capture(struct memory *memory, const struct listing *listing, struct site *site);
/* Adds those files' streams, traits and facts. It runs after the vendor's side files have been read. */
bool open_collected(struct capture *capture, const struct listing *listing, struct error *error);

#endif
