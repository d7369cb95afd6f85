/* The side files and raw files of a PROF folder. */
#ifndef INPUT_CANN_OPEN_H
#define INPUT_CANN_OPEN_H

#include "analyse/capture/capture.h"

/* A PROF folder that says nothing of its chip is an error, unless a FRAMEWORK folder beside it can still be read. */
bool open_cann(struct capture *capture, struct error *error);

/* Of a side file; a device's ends in its number. The budget owns it. */
char *side_path(struct capture *capture, const struct cann_folder *folder, const char *name);

/* Reads a list such as 0x8,0xA up to its end or a semicolon. */
struct event_list parse_events(const char *text);

#endif
