/*
 * The part of a capture that npucollect wrote, with the samples of its host; a folder of the vendor sampler's network
 * files; and a PyTorch trace on its own. Each file is a slice of one of the kinds below, and is read apart.
 */
#ifndef INPUT_COLLECTED_OPEN_H
#define INPUT_COLLECTED_OPEN_H

#include "analyse/capture/capture.h"

#define KIND_EVENTS "npucollect.events"
#define KIND_MSPTI "npucollect.mspti"
#define KIND_HCCN "npucollect.hccn"
#define KIND_IMC "npucollect.imc"
#define KIND_NPU_MEMORY "npucollect.npu_memory"
#define KIND_HOST_USAGE "npucollect.host_usage"
#define KIND_HCCN_CSV "hccn.csv"

struct collected {
    bool starts_with_step; /* the time before the first step mark is a whole step */
    int64_t since, until;  /* the perf samples of this capture lie between these */
    uint32_t *other_pids;  /* processes with captures of their own */
    size_t other_pid_count;
};

/* Whether a folder with these entries is a capture by npucollect's files alone. May set the location's rank. */
bool is_collected_capture(struct memory *memory, const struct listing *listing, struct capture_location *location);
/* Whether a file is a trace by torch.profiler. Its location is then a folder beside it, which need not exist. */
bool is_trace_capture(struct memory *memory, const char *file, const char *relative, struct capture_location *location);
/* Adds those files' streams, traits and facts. It runs after the vendor's side files have been read. */
bool open_collected(struct capture *capture, const struct listing *listing, struct error *error);

bool has_collected_manifest(const struct listing *listing);
/* Matches npu_<device>_details.csv. */
bool is_hccn_csv_name(const char *name, uint32_t *device);

/* The files of a kind in turn, from 0; NULL behind the last. */
const struct raw_slice *collected_file(const struct capture *capture, const char *kind, size_t number);

#endif
