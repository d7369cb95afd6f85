#include "analyse/rank/coverage.h"

#include "analyse/model/sort.h"

/* How many intervals are tried before a binary search. */
#define NEARBY 4

struct coverage coverage_of(const struct profile *profile, unsigned parts)
{
    const struct step_span_table *spans = profile->step_span;
    size_t count = 0;
    for (row_id span = 0; span < spans->count; span++)
        count += parts >> spans->part[span] & 1;
    struct coverage coverage = {profile->memory, ALLOCATE(profile->memory, int64_t, count),
                                ALLOCATE(profile->memory, int64_t, count + 1), 0, 0};
    for (row_id span = 0; span < spans->count; span++) {
        if (!(parts >> spans->part[span] & 1))
            continue;
        coverage.starts[coverage.count] = spans->start[span];
        coverage.before[coverage.count + 1] = coverage.before[coverage.count] + spans->end[span] - spans->start[span];
        coverage.count++;
    }
    return coverage;
}

static int64_t covered_until(struct coverage *coverage, int64_t time)
{
    size_t begun = coverage->hint;
    for (size_t tried = 0; tried < NEARBY && begun < coverage->count && coverage->starts[begun] <= time; tried++)
        begun++;
    if ((begun && coverage->starts[begun - 1] > time) || (begun < coverage->count && coverage->starts[begun] <= time))
        begun = count_at_most(coverage->starts, coverage->count, time);
    coverage->hint = begun;
    if (!begun)
        return 0;
    const int64_t *before = coverage->before + begun - 1;
    return before[0] + MIN(time - coverage->starts[begun - 1], before[1] - before[0]);
}

int64_t covered(struct coverage *coverage, int64_t start, int64_t end)
{
    int64_t earlier = covered_until(coverage, start);
    return end > start ? covered_until(coverage, end) - earlier : 0;
}

void coverage_free(struct coverage *coverage)
{
    memory_free(coverage->memory, coverage->starts);
    memory_free(coverage->memory, coverage->before);
}
