/* The reports on what npucollect samples. */
#ifndef REPORT_COLLECTED_H
#define REPORT_COLLECTED_H

#include "analyse/model/profile.h"

#define DEFAULT_HOT_THRESHOLD 0.05

struct hot_settings {
    double threshold;      /* a fraction of all weight */
    const json_t *ignored; /* an array of exact names, or NULL; their weight still counts in the total */
};

void report_network(struct profile *profile);
void report_memory_bandwidth(struct profile *profile);
void report_hot_functions(struct profile *profile);
/* The same with other settings than the defaults. */
void rank_hot_functions(struct profile *profile, const struct hot_settings *settings);

#endif
