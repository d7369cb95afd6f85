/*
 * Captures of which only the vendor's text exports are left, whole or in part, under any names. They are only read, and
 * their outputs get a folder of their own.
 */
#ifndef INPUT_VENDOR_TEXT_OPEN_H
#define INPUT_VENDOR_TEXT_OPEN_H

#include "analyse/capture/capture.h"

/* The first file of each location is of its richest kind. */
void recognise_text_exports(struct folder_survey *folder);
enum confidence recognise_text_file(struct memory *memory, const struct file_head *head,
                                    struct capture_location *location);
/* Beside other captures, the cluster's table and files without device time are dropped. Alone, that table gives its
 * ranks. */
void settle_text_exports(struct memory *memory, struct capture_locations *locations);

/* Sets the traits and facts. An export that holds nothing to analyse is an error that says what would do. */
bool open_text_export(struct capture *capture, struct error *error);

#endif
