/* Call stacks: their frames, and the paths that the flame graphs show. */
#ifndef REPORT_STACKS_H
#define REPORT_STACKS_H

#include "analyse/base/text_stream.h"
#include "analyse/report/report.h"

reporter report_call_paths;

/* Cuts the last frame off an operator's stack, and returns it without the blanks around it. */
struct text_span take_outermost_frame(struct text_span *stack);

/* Adds one row of call_chain for each frame. */
void add_call_chain(struct profile *profile, struct string_cache *frames, uint32_t id, string_id stack);

#endif
