/* What is left of a capture's raw data, and whether the results in its folder show more. Only looks. */
#ifndef CAPTURE_REMAINS_H
#define CAPTURE_REMAINS_H

#include "analyse/capture/find.h"

#define VENDOR_OUTPUT_FOLDER "ASCEND_PROFILER_OUTPUT"
#define BARE_OUTPUT_FOLDER "mindstudio_profiler_output"
/* Takes our outputs where the usual place holds results that must stay. */
#define OWN_OUTPUT_FOLDER "npuanalyse_output"
/* Takes the files that a run had to replace, and could not remake. */
#define KEPT_FOLDER "npuanalyse_kept"
#define MANIFEST_FILE "npuanalyse_manifest.json"

/* A folder that cannot be read counts as filled, so that the raw capture's error is reported. */
bool is_filled(struct memory *memory, const char *folder, const char *name);

struct cann_data {
    bool on_host;
    size_t filled_devices, empty_devices;
};

/* Takes a PROF folder, or the folder around some. */
struct cann_data cann_data_in(struct memory *memory, const char *path);

/* Whether they show operators, calls or tasks whose raw data has gone, or are MindSpore's, whose host side is not read.
 */
bool results_hold_more(struct memory *memory, const struct capture_location *location);

#endif
