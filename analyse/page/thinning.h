/* Puts spans of one kind on the timeline of one step, in no more slices than they have room for. */
#ifndef PAGE_THINNING_H
#define PAGE_THINNING_H

#include "analyse/base/intervals.h"
#include "analyse/model/profile.h"

/* One step while it is drawn. Its slices are the last rows of the profile's page_slice. */
struct drawing {
    struct profile *profile;
    struct interval step; /* on the host's clock */
    row_id first_slice;
    uint32_t thinned;
    int64_t finest;
    void *context; /* for the functions of the sources */
};

struct span_source {
    const int64_t *start, *end;
    row_id count;
    int64_t shift;                                               /* brings its times onto the host's clock */
    int64_t earliest;                                            /* on that clock: what ends by then is not drawn */
    size_t room;                                                 /* at least 1. It takes at most twice as many slices */
    bool (*is_drawn)(const struct drawing *drawing, row_id row); /* NULL if all are */
    /* Gives the kind, the lane and the texts. The owner counts only if it is above 0, and is one too high. */
    struct page_slice_row (*describe)(const struct drawing *drawing, row_id row);
    /* Short spans in a row with the same value here become one slice. If it is NULL they are left out. */
    const uint32_t *track;
    const row_id *parent;   /* NULL unless they nest */
    struct key_map *slices; /* if not NULL, is told which of the step's slices each drawn row became */
};

void draw_spans(struct drawing *drawing, const struct span_source *source);

#endif
