/*
 * One capture, opened: its side files are read, its clocks are set, and its raw files are listed as streams of
 * slices. Nothing here reads a record. It is constant once open, but for its content hash, and lives in the budget but
 * for what capture_close releases.
 */
#ifndef CAPTURE_CAPTURE_H
#define CAPTURE_CAPTURE_H

#include "analyse/base/record.h"
#include "analyse/capture/clock.h"
#include "analyse/capture/find.h"
#include "analyse/model/facts.h"
#include "analyse/model/problems.h"
#include "schemas/limits.h"

/* host/ or device_N/ of a PROF folder. */
struct cann_folder {
    const char *path;
    bool is_device;
    uint32_t device;
    bool has_data;
    json_t *info, *sample; /* NULL if missing */
    int64_t start, end;    /* of its session, as in struct device_facts */
    int64_t wall_offset;   /* from the host's monotonic clock to the wall clock */
    struct clock host_clock, device_clock;
    struct clock sampler_clock; /* for offsets in µs */
    struct clock uptime_clock;  /* for the device's own monotonic ns */
    struct clock torch_clock;   /* as torch_npu reads the same anchors */
};

struct raw_slice {
    const char *path;
    uint64_t size, number;
    uint64_t closed_size; /* what the writer noted in <path>.done; 0 without that */
    bool is_missing;      /* only that note is left */
    size_t input;         /* which of the capture's it is, unless it is missing */
};

static inline bool slice_is_short(const struct raw_slice *slice)
{
    return slice->size < slice->closed_size;
}

/* Reads as much of the slice's beginning as fits; nothing if that fails. */
struct record slice_head(const struct raw_slice *slice, uint8_t *bytes, size_t size);

/* The slices of one kind in one folder, in order. */
struct raw_stream {
    const char *kind;                 /* such as compact.task_track, stars_soc.data or torch.op_range */
    const struct cann_folder *folder; /* NULL outside a PROF folder */
    bool is_unaging;
    bool may_be_edited; /* people rewrite dictionaries to hide names, so their size proves no loss */
    struct raw_slice *slices;
    size_t slice_count, slice_capacity;
};

struct input {
    const char *path;
    uint64_t key; /* of its name and size */
    dev_t device;
    ino_t inode;
    uint64_t state;        /* its term of the capture's file_state */
    uint64_t content_hash; /* 0 until the file has been read whole; any thread may set it */
};

struct capture {
    struct memory *memory;
    struct problem_log *problem_log;
    const struct capture_location *location;
    struct facts facts;
    char stamp[15]; /* YYYYMMDDhhmmss, for the names of msprof's outputs */

    const char *prof_path; /* NULL without one */
    struct cann_folder host;
    struct cann_folder *devices; /* in step with the facts' devices */
    json_t *profiler_info;       /* NULL if missing */
    struct clock framework_clock;
    int64_t latest_time;                 /* that a record can have */
    const struct collected *collected;   /* NULL unless npucollect wrote it */
    const struct perf_scope *perf_scope; /* the same */

    struct raw_stream *streams; /* the host's first, unaging before aging, then by device */
    size_t stream_count, stream_capacity;
    uint64_t raw_bytes;
    struct input *inputs; /* every file that it is read from */
    size_t input_count, input_capacity;
    uint64_t fingerprint;  /* changes with the session, and the name or size of any input; a copy has the same */
    uint64_t file_state;   /* changes whenever an input is written, replaced or copied */
    time_t last_change;    /* the latest such event, by the file system's clock and not by the files' dates */
    uint64_t content_hash; /* see capture_content_hash; 0 until then */
    bool needs_hash;       /* whoever will ask for it sets this before the decoders run, to spare a second reading */
};

/* Damage raises counters; an unknown chip, or a folder that cannot be read, is an error. Close it either way. */
bool capture_open(struct capture *capture, struct memory *memory, const struct capture_location *location,
                  struct error *error);
void capture_close(struct capture *capture);

/* Counts a file among the inputs, if it is a regular one. */
bool capture_note_input(struct capture *capture, const char *path, uint64_t *size);
/* Changes whenever the file is written, replaced or copied. */
uint64_t state_of_file(const struct stat *status);
/* Of every byte of the inputs. The first call reads those that no read_buffer has been through. */
uint64_t capture_content_hash(struct capture *capture, unsigned threads);

/* Adds a file as the next slice of its stream. One that is not a regular file raises a counter instead. */
void capture_add_slice(struct capture *capture, const char *kind, const struct cann_folder *folder, bool is_unaging,
                       const char *path, uint64_t number);
/* The files of a kind in turn, from 0; NULL behind the last. */
const struct raw_slice *capture_file(const struct capture *capture, const char *kind, size_t number);
uint64_t capture_bytes_of(const struct capture *capture, const char *kind);
/* Whether the kind is absent, or known to have lost bytes. */
bool capture_lacks_part_of(const struct capture *capture, const char *kind);
/* The same, or a slice has no .done file that would tell. */
bool capture_may_lack_part_of(const struct capture *capture, const char *kind);
/* Sorts the streams and their slices. */
void capture_order_streams(struct capture *capture);
/* The last step in opening raw data: orders the streams, bounds the records' times and completes the fingerprint. */
void capture_finish_raw(struct capture *capture);

/* The size that CANN noted in <path>.done when it closed the file; 0 without that. */
uint64_t closed_size_of(const struct capture *capture, const char *path);
/* As capture_add_slice, for CANN's files: the slice itself may be gone if its .done file is there. */
void capture_add_closed_slice(struct capture *capture, const char *kind, const struct cann_folder *folder,
                              bool is_unaging, const char *path, uint64_t number);

/* Reads a side file; NULL if that fails, which raises a counter unless it is optional and absent. */
json_t *capture_read_json(struct capture *capture, const char *path, bool is_optional);
bool capture_read_text(struct capture *capture, const char *path, struct buffer *out);

#endif
