/* Finds when a thread may have waited, where only its operators are recorded. */
#include "analyse/model/sort.h"
#include "analyse/path/builder.h"

/* How many operators of other threads, and how many stretches, a search passes over. */
#define REACH 256
/* In ns. Python itself leaves shorter gaps between operators. */
#define NOTABLE_QUIET 1000000

struct interval quiet_stretch(const struct builder *builder, uint32_t thread, int64_t time, row_id *around)
{
    const struct op_table *ops = builder->profile->op;
    size_t begun = count_at_most(ops->start, ops->count, time), next = begun;
    struct interval quiet = {time, time};
    row_id op = (row_id)begun - 1;
    while (op != NO_ROW && ops->thread[op] != thread)
        op = begun - op < REACH ? op - 1 : NO_ROW;
    if (op != NO_ROW)
        quiet.start = ops->start[op];
    for (; op != NO_ROW && ops->end[op] <= time; op = builder->profile->op_node->parent[op])
        quiet.start = MAX(quiet.start, ops->end[op]);
    while (next < ops->count && next - begun < REACH && ops->thread[next] != thread)
        next++;
    quiet.start = MAX(quiet.start, builder->window.start);
    quiet.end = MIN(next < ops->count ? ops->start[next] : INT64_MAX, op == NO_ROW ? INT64_MAX : ops->end[op]);
    *around = op;
    return quiet;
}

bool may_wait_within(const struct profile *profile, row_id op)
{
    return op == NO_ROW || !starts_with(text_of(profile, profile->op->name[op]), "aten::");
}

/*
 * Gloo's thread wakes the program before it closes its own record, and on a busy machine that may take a while. If the
 * program was quiet at 10-90 and a collective has 10-94, it was done by 90. The latest such stretch counts, since an
 * earlier one may be the wait for another collective.
 */
int64_t end_of_host_collective(const struct builder *builder, struct interval span)
{
    int64_t time = span.end, shortest = MIN(NOTABLE_QUIET, (span.end - span.start) / 4);
    for (size_t tried = 0; tried < REACH && time - span.start > span.end - time; tried++) {
        row_id around;
        struct interval quiet = quiet_stretch(builder, builder->profile->account->thread[0], time, &around);
        int64_t last = MIN(quiet.end - 1, span.end), length = last - MAX(quiet.start, span.start);
        int64_t distance = MAX(quiet.end, span.end) - MIN(quiet.end, span.end);
        if (length > MAX(shortest, distance) && may_wait_within(builder->profile, around))
            return last;
        time = MIN(quiet.start, time) - 1;
    }
    return span.end;
}
