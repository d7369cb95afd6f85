/* The lines of `perf script`, with whichever fields -F selected. Spans point into the line; a missing field is empty.
 */
#ifndef INPUT_PERF_LINE_H
#define INPUT_PERF_LINE_H

#include "analyse/base/text_stream.h"

struct perf_frame {
    struct text_span address, symbol, module;
};

/* A sample's first line: command, ids, [cpu], flags, date, time:, period, event:, and more. */
struct perf_header {
    struct text_span command, pid, thread, time, period, event;
    struct text_span rest;
};

/*
 * False if the line has none of the fields that only such a line has: a time, an event, or an address in its column.
 * The header is filled even then, for a caller who knows by the frames below the line that it is one.
 */
bool perf_read_header(struct text_span line, struct perf_header *header);
/* The sampled address, which is on the first line if there is no call chain. */
bool perf_read_own_frame(const struct perf_header *header, struct perf_frame *frame);
/* "address symbol+offset (module)", of which only the address must be there. */
bool perf_read_frame(struct text_span line, struct perf_frame *frame);

#endif
