/* The table link_use, which peers.c fills from the tasks of collectives, or from the sums that an input states. */
#ifndef RANK_LINK_USES_H
#define RANK_LINK_USES_H

#include "analyse/model/transfers.h"
#include "analyse/rank/coverage.h"

/* Each class is four times the size of the one before, and the last is open. */
#define LAST_SIZE_CLASS 3

/* Of a transfer of at least SMALLEST_PAYLOAD. */
static inline uint32_t size_class_of(double bytes)
{
    return (uint32_t)MIN(ilogb(bytes / SMALLEST_PAYLOAD) / 2, LAST_SIZE_CLASS);
}

/* `group` is an entry of the metadata's parallel_group_info, or NULL. NO_INTEGER if it does not list the member. */
static inline int64_t global_rank_in(const json_t *group, uint32_t member)
{
    const json_t *rank = json_array_get(json_object_get(group, "global_ranks"), member);
    return json_is_integer(rank) && json_integer_value(rank) >= 0 ? json_integer_value(rank) : NO_INTEGER;
}

/* Adds the account's rows of stated_link, as totals of bytes and ns over its steps. Reads stated_traffic too. */
void add_stated_links(struct profile *view, struct coverage *computing);

#endif
