/*
 * What several formats need to know of the vendor's folders: their names, what is left of their raw data, and whether
 * the results in them show more. Only looks.
 */
#ifndef INPUT_VENDOR_FOLDERS_H
#define INPUT_VENDOR_FOLDERS_H

#include "analyse/capture/format.h"

#define VENDOR_OUTPUT_FOLDER "ASCEND_PROFILER_OUTPUT"
#define BARE_OUTPUT_FOLDER "mindstudio_profiler_output"

bool is_prof_name(const char *name);
/* By its name or, since people rename them, by what is in it. */
bool is_prof_folder(struct memory *memory, const char *parent, const char *name);
/* Matches device_<id>. */
bool is_device_name(const char *name, uint32_t *id);
/* Matches profiler_info[_<rank>].json, giving -1 for no rank. */
bool is_info_name(const char *name, int64_t *rank);

/* The level that a profiler_info of torch_npu or MindSpore states, as torch_npu spells it; "" if none. */
const char *level_in(const json_t *profiler_info);

/* A folder that cannot be read counts as filled, so that the raw capture's error is reported. */
bool is_filled(struct memory *memory, const char *folder, const char *name);

struct cann_data {
    bool on_host;
    size_t filled_devices, empty_devices;
};

/* Takes a PROF folder, or the folder around some. */
struct cann_data cann_data_in(struct memory *memory, const char *path);

/*
 * Claims a folder of raw data. Its outputs go elsewhere if the results in it show operators, calls or tasks whose raw
 * data has gone, or are MindSpore's, whose host side is not read.
 */
void claim_raw_folder(struct folder_survey *folder, enum confidence confidence, int64_t rank);
/* Whether the manifest of our outputs in a capture's folder lists this raw kind among their inputs. */
bool results_were_made_of(struct memory *memory, const char *capture, const char *kind);
/* By CANN's data in a PROF folder, or in the folder around some. */
enum confidence confidence_in_cann(struct memory *memory, const char *path);

#endif
