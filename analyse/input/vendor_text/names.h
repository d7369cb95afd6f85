/* What the names of the vendor's text files and their folders tell. A file's kind never depends on them. */
#ifndef INPUT_VENDOR_TEXT_NAMES_H
#define INPUT_VENDOR_TEXT_NAMES_H

#include "analyse/base/files.h"

/* base_op_summary_slice_2_20260624165820.csv has the stem op_summary, the label base, the part 2 and a stamp. */
struct export_name {
    const char *stem;  /* NULL if the file was renamed */
    const char *label; /* what is left: the user's words, and the device of the oldest exports */
    const char *part;  /* its slice, or its model and iteration; empty for a whole file */
    int64_t stamp;     /* when it was exported, in seconds; 0 if it does not say */
};

/* The budget owns the texts. */
struct export_name parse_export_name(struct memory *memory, const char *name);
/* Whether a trace of this stem holds only some of the processes of msprof_*.json. */
bool is_partial_trace(const char *stem);

/* Whether the vendor puts exports into a folder of this name. */
bool is_export_folder_name(const char *name);
/* The folder of the whole capture, in which a file lies directly or in such folders. The budget owns it. */
char *capture_folder_of(struct memory *memory, const char *file);
/* By profiler_info_<rank>.json in that folder, or by a name such as rank_3 of the file or the folder; -1 if by neither.
 */
int64_t rank_by_names(struct memory *memory, const char *file);

#endif
