/* The side files and raw files of a PROF folder. */
#ifndef INPUT_CANN_OPEN_H
#define INPUT_CANN_OPEN_H

#include "analyse/capture/capture.h"

/* The format: a PROF folder with no framework's capture around it. */
void recognise_prof_folder(struct folder_survey *folder);
bool open_prof_folder(struct capture *capture, struct error *error);

/* A PROF folder that says nothing of its chip is an error, unless a FRAMEWORK folder beside it can still be read. */
bool open_cann(struct capture *capture, struct error *error);

/* Reads a list such as 0x8,0xA up to its end or a semicolon. */
struct event_list parse_events(const char *text);

#endif
