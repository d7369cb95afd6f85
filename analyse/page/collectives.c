/* The collectives of the counted steps, summed by group and type for the report. */
#include "analyse/page/collectives.h"

#include "analyse/model/sort.h"
#include "analyse/rank/accounting.h"

#define GROUP_DIGITS 3

const char *name_group(const struct profile *profile, string_id hash)
{
    const struct group_run_table *runs = profile->group_run;
    for (row_id run = 0; run < runs->count; run++)
        if (runs->hash[run] == hash && *text_of(profile, runs->name[run]))
            return text_of(profile, runs->name[run]);
    const char *digits = text_of(profile, hash);
    return digits + MAX(strlen(digits), GROUP_DIGITS) - GROUP_DIGITS;
}

static void sum_collectives(struct profile *profile)
{
    const struct collective_table *collectives = profile->collective;
    struct page_collective_table *sums = profile->page_collective;
    struct key_map rows = {.memory = profile->memory};
    for (row_id row = 0; row < collectives->count; row++) {
        if (!is_accounted_device(profile, collectives->device[row]) ||
            accounted_step_at(profile, collectives->start[row]) == NO_ROW)
            continue;
        size_t sum = key_map_number(&rows, key_of_pair(collectives->group_hash[row], collectives->type[row]));
        if (sum == sums->count)
            page_collective_add(
                sums, (struct page_collective_row){intern(profile, name_group(profile, collectives->group_hash[row])),
                                                   collectives->type[row], .shortest_ms = INFINITY});
        double ms = (double)(int64_t)((uint64_t)collectives->end[row] - (uint64_t)collectives->start[row]) / 1e6;
        sums->calls[sum]++;
        sums->total_ms[sum] += ms;
        sums->shortest_ms[sum] = MIN(sums->shortest_ms[sum], ms);
        sums->longest_ms[sum] = MAX(sums->longest_ms[sum], ms);
    }
    key_map_free(&rows);
    sort_largest_first(&sums->any, sums->total_ms);
}

void page_collectives(struct profile *profile)
{
    for_each_account(profile, sum_collectives, "page_collective");
}
