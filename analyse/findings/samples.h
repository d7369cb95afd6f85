/* Values in classes of comparable ones, such as the calls of one kernel on all ranks, and what is usual in each. */
#ifndef FINDINGS_SAMPLES_H
#define FINDINGS_SAMPLES_H

#include "analyse/model/sort.h"

/* The owner calls samples_free. */
struct samples {
    struct memory *memory;
    struct sort_item *items;
    double *values, *usual; /* usual: its class's measure, or 0 if the class has no other */
    uint32_t *class_sizes;
    size_t count;
};

struct samples samples_for(struct memory *memory, size_t most);
void add_sample(struct samples *samples, uint64_t class, double value);
/* The usual value is the lower median or, in a class of fewer values than this, the least. */
void find_usual_values(struct samples *samples, size_t fewest_for_median);
void samples_free(struct samples *samples);

#endif
