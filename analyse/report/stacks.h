/* The frames of a call stack, for the pass that numbers the stacks. */
#ifndef REPORT_STACKS_H
#define REPORT_STACKS_H

#include "analyse/report/report.h"

/* Adds one row of call_chain for each frame. */
void add_call_chain(struct profile *profile, struct string_cache *frames, uint32_t id, string_id stack);

#endif
