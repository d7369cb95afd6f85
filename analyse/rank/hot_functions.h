/* The functions in which most of perf's samples end. */
#ifndef RANK_HOT_FUNCTIONS_H
#define RANK_HOT_FUNCTIONS_H

#include "analyse/model/profile.h"

#define DEFAULT_HOT_THRESHOLD 0.05

struct hot_settings {
    double threshold;      /* a fraction of all weight */
    const json_t *ignored; /* an array of exact names, or NULL; their weight still counts in the total */
};

/* The pass that fills hot_function and hot_stack, with other settings than the defaults. */
void list_hot_functions(struct profile *profile, const struct hot_settings *settings);

#endif
