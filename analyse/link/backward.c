/* Pairs forward and backward operators by their autograd sequence number. */
#include "analyse/model/passes.h"
#include "analyse/model/sort.h"

/* Of several operators with one number, those that start last are the innermost. */
static void pair_sequence(struct profile *profile, const struct sort_item *items, size_t count)
{
    const struct op_table *ops = profile->op;
    row_id forward = NO_ROW, backward = NO_ROW;
    for (size_t i = 0; i < count; i++)
        *(ops->forward_thread[items[i].row] ? &backward : &forward) = items[i].row;
    if (forward != NO_ROW && backward != NO_ROW)
        backward_link_add(profile->backward_link,
                          (struct backward_link_row){forward, backward, ops->thread[forward] != ops->thread[backward]});
}

void link_backward(struct profile *profile)
{
    const struct op_table *ops = profile->op;
    struct sort_item *items = ALLOCATE(profile->memory, struct sort_item, ops->count);
    size_t count = 0;
    for (row_id op = 0; op < ops->count; op++)
        if (ops->sequence[op] >= 0)
            items[count++] = (struct sort_item){(uint64_t)ops->sequence[op], op};
    sort_items(profile->memory, items, count);
    for (size_t first = 0, end; first < count; first = end) {
        end = end_of_key(items, count, first);
        pair_sequence(profile, items + first, end - first);
    }
    memory_free(profile->memory, items);
}
