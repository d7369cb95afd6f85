/*
 * A capture that npucollect wrote, with the vendor's parts in it and the samples of its host; or a folder of the vendor
 * sampler's network files. Each file is a slice of one of the kinds below, and is read apart.
 */
#ifndef INPUT_COLLECTED_OPEN_H
#define INPUT_COLLECTED_OPEN_H

#include "analyse/capture/capture.h"
#include "analyse/input/perf/open.h"

#define KIND_EVENTS "npucollect.events"
#define KIND_MSPTI "npucollect.mspti"
#define KIND_HCCN "npucollect.hccn"
#define KIND_IMC "npucollect.imc"
#define KIND_NPU_MEMORY "npucollect.npu_memory"
#define KIND_HOST_USAGE "npucollect.host_usage"
#define KIND_HCCN_CSV "hccn.csv"

struct collected {
    bool starts_with_step; /* the time before the first step mark is a whole step */
    struct perf_scope perf_scope;
};

void recognise_collected(struct folder_survey *folder);
bool open_collected(struct capture *capture, struct error *error);

/* Matches npu_<device>_details.csv. */
bool is_hccn_csv_name(const char *name, uint32_t *device);

#endif
