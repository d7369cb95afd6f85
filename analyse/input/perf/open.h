/* Opens perf samples as text. A perf.data is run through `perf script`; anything else is read as it is. */
#ifndef INPUT_PERF_OPEN_H
#define INPUT_PERF_OPEN_H

#include "analyse/base/error.h"
#include "analyse/base/text_stream.h"

#include <sys/types.h>

struct perf_input {
    struct text_stream text;
    const char *path, *program;
    pid_t perf; /* 0 if none runs */
};

/* "-" is standard input. Close it only if this succeeds. */
bool perf_input_open(struct perf_input *input, struct memory *memory, const char *path, const char *program,
                     struct error *error);
/* False if the text ended early, or perf failed. */
bool perf_input_close(struct perf_input *input, struct error *error);

/* Which of a host's samples belong to one capture. */
struct perf_scope {
    int64_t since, until;
    uint32_t *other_pids; /* processes with captures of their own */
    size_t other_pid_count;
};

#define KIND_PERF "perf"

#endif
