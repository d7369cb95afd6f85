/* What the start of a trace by torch.profiler says. */
#ifndef INPUT_KINETO_OPEN_H
#define INPUT_KINETO_OPEN_H

#include "analyse/base/memory.h"

struct torch_trace_head {
    bool is_trace; /* and not some other JSON, such as a trace that we wrote */
    int64_t rank;  /* -1 outside a distributed job */
    uint32_t pid;
    const char *host_name; /* the budget owns it */
};

/* The length of the name without .json or .json.gz, or 0 if it has neither. */
size_t torch_trace_stem(const char *name);
struct torch_trace_head read_torch_trace_head(struct memory *memory, const char *path);

#define KIND_TORCH_TRACE "torch.trace"

#endif
