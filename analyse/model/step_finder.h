/* Finds the first of a list of ranges that holds a time. The ranges may overlap, and need not be in order. */
#ifndef MODEL_STEP_FINDER_H
#define MODEL_STEP_FINDER_H

#include "analyse/model/table.h"

/* The time line, cut at every edge of a range. The owner calls step_finder_free. */
struct step_finder {
    struct memory *memory;
    int64_t *edges;
    row_id *owners; /* of the piece that begins at each edge */
    size_t count;
};

/* With `end_included` a range holds start <= time <= end; otherwise start <= time < end. */
struct step_finder step_finder_for(struct memory *memory, const int64_t *starts, const int64_t *ends, size_t count,
                                   bool end_included);
row_id step_at(const struct step_finder *finder, int64_t time);
void step_finder_free(struct step_finder *finder);

#endif
