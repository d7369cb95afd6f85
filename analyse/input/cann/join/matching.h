/* Matches the device's runs with the host's launches, on device, stream, batch, task and context. */
#ifndef INPUT_CANN_JOIN_MATCHING_H
#define INPUT_CANN_JOIN_MATCHING_H

#include "analyse/model/profile.h"

struct match {
    row_id launch; /* NO_ROW if the host recorded none */
    uint32_t global_task, replay;
    bool has_contexts; /* its task has, whether or not this run is one of them */
    bool has_context_zero;
    bool is_warm_up; /* the first of several runs of a dynamic graph */
};

/* One match for each row of task_log_span, given its batch. Reads launch and task_issue too. The caller frees them. */
struct match *match_spans(const struct profile *profile, const uint32_t *batches);

#endif
