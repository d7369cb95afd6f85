/* Pairs forward and backward operators by their autograd sequence number. */
#include "analyse/model/passes.h"
#include "analyse/model/sort.h"

/* The vendor's trace takes the operators that start last, and its database those that were written last. */
static void pair_sequence(struct profile *profile, const struct sort_item *items, size_t count)
{
    const struct op_table *ops = profile->op;
    row_id started[2] = {NO_ROW, NO_ROW}, written[2] = {NO_ROW, NO_ROW};
    for (size_t i = 0; i < count; i++) {
        row_id op = items[i].row;
        bool is_backward = ops->forward_thread[op];
        written[is_backward] = op;
        if (started[is_backward] == NO_ROW || op > started[is_backward])
            started[is_backward] = op;
    }
    if (started[0] != NO_ROW && started[1] != NO_ROW)
        backward_link_add(profile->backward_link,
                          (struct backward_link_row){started[0], started[1],
                                                     ops->thread[started[0]] != ops->thread[started[1]], written[0],
                                                     written[1]});
}

void link_backward(struct profile *profile)
{
    const struct op_table *ops = profile->op;
    struct sort_item *items = ALLOCATE(profile->memory, struct sort_item, ops->count);
    size_t count = 0;
    for (row_id arrival = 0; arrival < ops->count; arrival++) {
        row_id op = profile->op_arrival->op[arrival];
        if (ops->sequence[op] >= 0)
            items[count++] = (struct sort_item){(uint64_t)ops->sequence[op], op};
    }
    sort_items(profile->memory, items, count);
    for (size_t first = 0, end; first < count; first = end) {
        end = end_of_key(items, count, first);
        pair_sequence(profile, items + first, end - first);
    }
    memory_free(profile->memory, items);
}
