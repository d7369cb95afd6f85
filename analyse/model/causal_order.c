#include "analyse/model/causal_order.h"

row_id *causal_order(struct memory *memory, const row_id *preferred, row_id count, const row_id *firsts, row_id *causes)
{
    enum { UNSEEN, OPEN, PLACED };
    uint8_t *states = ALLOCATE(memory, uint8_t, count);
    struct visit {
        row_id node, next_cause;
    } *stack = ALLOCATE(memory, struct visit, count);
    row_id *order = ALLOCATE(memory, row_id, count), placed = 0;
    for (row_id i = 0; i < count; i++) {
        size_t depth = states[preferred[i]] == UNSEEN;
        stack[0] = (struct visit){preferred[i], firsts[preferred[i]]};
        while (depth) {
            struct visit *top = &stack[depth - 1];
            states[top->node] = OPEN;
            if (top->next_cause == firsts[top->node + 1]) {
                states[top->node] = PLACED;
                order[placed++] = top->node;
                depth--;
                continue;
            }
            row_id *cause = &causes[top->next_cause++];
            if (states[*cause] == UNSEEN)
                stack[depth++] = (struct visit){*cause, firsts[*cause]};
            else if (states[*cause] == OPEN)
                *cause = NO_ROW;
        }
    }
    memory_free(memory, states);
    memory_free(memory, stack);
    return order;
}
