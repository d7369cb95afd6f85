/* What a frame of `perf script` is called in a folded stack. */
#ifndef INPUT_PERF_SYMBOL_H
#define INPUT_PERF_SYMBOL_H

#include "analyse/input/perf/line.h"
#include "analyse/input/perf/text.h"

/* Appends the function's name, or the names of a JIT's inlined chain joined by ';'. No name holds a ';'. */
void perf_name_frame(struct buffer *out, const struct perf_frame *frame, struct perf_naming naming, bool is_java);

#endif
