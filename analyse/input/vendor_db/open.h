/*
 * Captures of which only the vendor's database is left: ascend_pytorch_profiler[_<rank>].db, in ASCEND_PROFILER_OUTPUT
 * or loose, ascend_mindspore_profiler[_<rank>].db, msprof_<digits>.db, or one of these under any name. They are only
 * read, and their outputs get a folder of their own.
 */
#ifndef INPUT_VENDOR_DB_OPEN_H
#define INPUT_VENDOR_DB_OPEN_H

#include "analyse/capture/capture.h"

/* The database, as a raw kind. */
#define KIND_VENDOR_DB "database"

void recognise_vendor_dbs(struct folder_survey *folder);
enum confidence recognise_vendor_db(struct memory *memory, const struct file_head *head,
                                    struct capture_location *location);
/* What an earlier -o wrote below the searched folder repeats the other captures there, if there are any. */
void drop_output_copies(struct memory *memory, struct capture_locations *locations);

/* Sets the traits and facts. A file that is no database of the vendor's is an error. */
bool open_vendor_db(struct capture *capture, struct error *error);

#endif
