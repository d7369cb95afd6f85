/* The side files and raw files of a PROF folder. */
#ifndef CAPTURE_CANN_H
#define CAPTURE_CANN_H

#include "analyse/capture/capture.h"

bool open_cann(struct capture *capture, struct error *error);

/* Reads a list such as 0x8,0xA up to its end or a semicolon. */
struct event_list parse_events(const char *text);

#endif
