/*
 * Where a step has more spans than there is room for, the longest keep a slice of their own. A span is never longer
 * than the one around it, so what is kept of a tree is its top. The limit comes from a histogram of the lengths, which
 * needs no sort. Shorter spans that follow each other closely on a track become one slice that knows their number and
 * their time, so that a stream which is busy with tiny kernels does not look idle.
 *
 * With room for two, kernels at 0-50, 50-51, 52-53, 54-90 and 900-901 become 0-50, "2 short ones" at 50-53, 54-90, and
 * 900-901, which has no neighbour to merge with.
 */
#include "analyse/page/thinning.h"

#include "analyse/base/key_map.h"

enum {
    FINE_BITS = 4, /* the histogram has 16 bins for each power of two */
    BINS = 64 << FINE_BITS,
    GAPS_IN_A_STEP = 2000, /* a gap of more than this part of the step is never hidden in a merged slice */
    WIDE_PARENT = 50,      /* within a parent less than this many times the limit, short spans are just left out */
};

static int64_t length_of(const struct span_source *source, row_id row)
{
    int64_t length;
    return __builtin_sub_overflow(source->end[row], source->start[row], &length) ? INT64_MAX : MAX(length, 0);
}

/* Damaged times may wrap. */
static int64_t moved(int64_t time, int64_t by)
{
    return (int64_t)((uint64_t)time + (uint64_t)by);
}

static size_t bin_of(int64_t length)
{
    unsigned dropped = (unsigned)MAX(63 - __builtin_clzll((uint64_t)length | 1) - FINE_BITS, 0);
    return ((size_t)dropped << FINE_BITS) + (size_t)(length >> dropped);
}

static int64_t least_of_bin(size_t bin)
{
    unsigned dropped = (unsigned)MAX(bin >> FINE_BITS, 1) - 1;
    return (int64_t)MIN((uint64_t)(bin - ((size_t)dropped << FINE_BITS)) << dropped, INT64_MAX);
}

/* At most `room` of the rows are this long or longer. */
static int64_t least_kept(const struct span_source *source, const row_id *rows, size_t count)
{
    if (count <= source->room)
        return 0;
    uint32_t counts[BINS] = {0};
    for (size_t i = 0; i < count; i++)
        counts[bin_of(length_of(source, rows[i]))]++;
    size_t bin = BINS;
    for (size_t kept = 0; kept + counts[bin - 1] <= source->room; bin--)
        kept += counts[bin - 1];
    return least_of_bin(bin);
}

/* The caller frees them. */
static row_id *rows_in_step(const struct drawing *drawing, const struct span_source *source, size_t *count)
{
    int64_t from = moved(source->earliest, -source->shift), until = moved(drawing->step.end, -source->shift);
    row_id *rows = NULL;
    size_t capacity = 0;
    *count = 0;
    for (row_id row = 0; row < source->count; row++) {
        if (source->start[row] >= until || source->end[row] <= from ||
            (source->is_drawn && !source->is_drawn(drawing, row)))
            continue;
        if (*count == capacity)
            rows = memory_grow(drawing->profile->memory, rows, &capacity, *count + 1, sizeof *rows);
        rows[(*count)++] = row;
    }
    return rows;
}

static int64_t start_in_step(const struct drawing *drawing, const struct span_source *source, row_id row)
{
    return moved(moved(source->start[row], source->shift), -drawing->step.start);
}

static row_id add_slice(struct drawing *drawing, const struct span_source *source, row_id row)
{
    struct page_slice_row slice = source->describe(drawing, row);
    slice.start = start_in_step(drawing, source, row);
    slice.duration = length_of(source, row);
    slice.owner = slice.owner > 0 ? slice.owner - 1 : NO_INTEGER;
    slice.merged = slice.busy = NO_INTEGER;
    row_id added = page_slice_add(drawing->profile->page_slice, slice);
    if (source->slices)
        *key_map_at(source->slices, row) = added - drawing->first_slice;
    return added;
}

/* False if the span lies too far behind the slice. */
static bool merge_into(struct drawing *drawing, const struct span_source *source, row_id row, row_id slice)
{
    struct page_slice_table *slices = drawing->profile->page_slice;
    int64_t offset = moved(start_in_step(drawing, source, row), -slices->start[slice]), length = length_of(source, row);
    if (offset < 0 || offset - slices->duration[slice] > (drawing->step.end - drawing->step.start) / GAPS_IN_A_STEP)
        return false;
    if (slices->merged[slice] == NO_INTEGER) {
        slices->merged[slice] = 1;
        slices->busy[slice] = slices->duration[slice];
        slices->name[slice] = slices->detail[slice] = slices->shapes[slice] = NO_STRING;
        slices->op[slice] = slices->source[slice] = NO_STRING;
        slices->owner[slice] = NO_INTEGER;
        drawing->thinned++;
    }
    slices->merged[slice]++;
    slices->busy[slice] = add_durations(slices->busy[slice], length);
    slices->duration[slice] = MAX(slices->duration[slice], add_durations(offset, length));
    return true;
}

static row_id parent_of(const struct span_source *source, row_id row)
{
    return source->parent ? source->parent[row] : NO_ROW;
}

void draw_spans(struct drawing *drawing, const struct span_source *source)
{
    struct memory *memory = drawing->profile->memory;
    size_t count, short_slices = 0;
    row_id *rows = rows_in_step(drawing, source, &count);
    int64_t least = least_kept(source, rows, count);
    uint32_t thinned_before = drawing->thinned;
    struct key_map open_slices = {.memory = memory}; /* by parent and track */
    for (size_t i = 0; i < count; i++) {
        row_id row = rows[i], parent = parent_of(source, row);
        bool merges = least && source->track && (parent == NO_ROW || length_of(source, parent) / WIDE_PARENT >= least);
        row_id *open = merges ? key_map_at(&open_slices, key_of_pair(parent, source->track[row])) : NULL;
        if (length_of(source, row) >= least) {
            add_slice(drawing, source, row);
            if (open)
                *open = NO_ROW;
        } else if (!open || (*open != NO_ROW && merge_into(drawing, source, row, *open)) ||
                   short_slices == source->room) {
            drawing->thinned++;
        } else {
            *open = add_slice(drawing, source, row);
            short_slices++;
        }
    }
    if (drawing->thinned > thinned_before)
        drawing->finest = MAX(drawing->finest, least);
    key_map_free(&open_slices);
    memory_free(memory, rows);
}
