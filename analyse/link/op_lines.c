/*
 * Gives each operator a line of the user's code. A node of the backward pass has no stack, or that of loss.backward(),
 * so it takes the line of its forward operator. What an operator calls keeps its line until Python runs other code:
 *
 *     aten::linear              model.py:12, from its stack
 *     AddmmBackward0            model.py:12, from aten::linear
 *       aten::mm                model.py:12, from the node around it
 *     CheckpointBackward        model.py:40
 *       aten::linear            model.py:12, since its stack differs from the node's
 */
#include "analyse/model/passes.h"

/* Where all code is installed, the innermost frame that is not PyTorch's stands for the user's. */
static row_id telling_frame(const struct profile *profile, row_id node)
{
    const struct stack_node_table *nodes = profile->stack_node;
    if (nodes->user_node[node] != NO_ROW)
        return nodes->user_node[node];
    for (; node != NO_ROW; node = nodes->parent[node]) {
        const char *file = text_of(profile, nodes->file[node]);
        if (*file && !strstr(file, "torch/") && !strstr(file, "torch_npu/"))
            break;
    }
    return node;
}

/* `lines` remembers the answer for each stack. */
static string_id line_in_stack(const struct profile *profile, string_id *lines, row_id op)
{
    const struct stack_node_table *nodes = profile->stack_node;
    row_id stack = profile->op_stack->node[op];
    if (stack == NO_ROW)
        return NO_STRING;
    if (lines[stack] == KEY_ABSENT) {
        row_id node = telling_frame(profile, stack);
        lines[stack] = node == NO_ROW
                           ? NO_STRING
                           : strings_printf(profile->strings, "%s:%lld in %s", text_of(profile, nodes->file[node]),
                                            (long long)nodes->line[node], text_of(profile, nodes->function[node]));
    }
    return lines[stack];
}

/* Of each backward operator, and of the engine's range around it, which may lack the number. The caller frees them. */
static row_id *find_forward_ops(const struct profile *profile)
{
    const struct backward_link_table *links = profile->backward_link;
    row_id *forward_ops = no_rows(profile->memory, profile->op->count);
    for (row_id link = 0; link < links->count; link++) {
        row_id backward = links->backward[link], parent = profile->op_node->parent[backward];
        forward_ops[backward] = links->forward[link];
        if (parent != NO_ROW && starts_with(text_of(profile, profile->op->name[parent]), "autograd::engine"))
            forward_ops[parent] = links->forward[link];
    }
    return forward_ops;
}

/* A parent comes before its children. */
void link_op_lines(struct profile *profile)
{
    table_resize(&profile->op_line->any, profile->op->count);
    if (!profile->stack_node->count)
        return;
    string_id *lines = profile->op_line->line, *known = no_rows(profile->memory, profile->stack_node->count);
    row_id *forward_ops = find_forward_ops(profile);
    for (row_id op = 0; op < profile->op->count; op++) {
        row_id parent = profile->op_node->parent[op], forward = forward_ops[op];
        lines[op] = line_in_stack(profile, known, op);
        if (forward < op && lines[forward] != NO_STRING)
            lines[op] = lines[forward];
        else if (parent != NO_ROW && (lines[op] == NO_STRING || lines[op] == line_in_stack(profile, known, parent)))
            lines[op] = lines[parent];
    }
    memory_free(profile->memory, forward_ops);
    memory_free(profile->memory, known);
}
