/* What the start of a trace by torch.profiler says. */
#ifndef INPUT_KINETO_OPEN_H
#define INPUT_KINETO_OPEN_H

#include "analyse/capture/capture.h"

struct torch_trace_head {
    bool is_trace; /* and not some other JSON, such as a trace that we wrote */
    int64_t rank;  /* -1 outside a distributed job */
    uint32_t pid;
    const char *host_name; /* the budget owns it */
};

struct torch_trace_head read_torch_trace_head(struct memory *memory, const char *path);
/* Makes the trace the source of the capture's operators, and of the facts that it still lacks. */
void take_trace_facts(struct capture *capture, const char *path);

/* The format: a trace on its own. */
enum confidence recognise_torch_trace(struct memory *memory, const struct file_head *file,
                                      struct capture_location *location);
bool open_torch_trace(struct capture *capture, struct error *error);

#define KIND_TORCH_TRACE "torch.trace"

#endif
