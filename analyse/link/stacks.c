/*
 * Turns the operators' stacks from text into a tree, once for each distinct stack. The stacks f;g;main and h;g;main,
 * innermost first, become main with g below it, and f and h below g.
 */
#include "analyse/model/code_place.h"
#include "analyse/model/host_rows.h"
#include "analyse/model/passes.h"

struct grower {
    struct profile *profile;
    struct string_cache texts;
    struct key_map nodes;       /* by parent and text */
    struct key_map first_nodes; /* by text, which is read only once */
};

static void read_frame(struct grower *grower, row_id node)
{
    struct stack_node_table *nodes = grower->profile->stack_node;
    row_id *first = key_map_at(&grower->first_nodes, nodes->text[node]);
    struct code_place place;
    if (*first != NO_ROW) {
        nodes->file[node] = nodes->file[*first];
        nodes->line[node] = nodes->line[*first];
        nodes->function[node] = nodes->function[*first];
        nodes->user_node[node] = nodes->user_node[*first] == *first ? node : nodes->user_node[node];
        return;
    }
    *first = node;
    if (!read_code_place(text_of(grower->profile, nodes->text[node]), &place))
        return;
    nodes->file[node] = string_cache_add(&grower->texts, place.file.at, span_length(place.file));
    nodes->line[node] = place.line;
    nodes->function[node] = string_cache_add(&grower->texts, place.function.at, span_length(place.function));
    nodes->user_node[node] = place.is_users ? node : nodes->user_node[node];
}

static row_id node_below(struct grower *grower, row_id parent, struct text_span frame)
{
    struct stack_node_table *nodes = grower->profile->stack_node;
    string_id text = string_cache_add(&grower->texts, frame.at, span_length(frame));
    row_id *node = key_map_at(&grower->nodes, key_of_pair(parent, text));
    if (*node == NO_ROW) {
        bool is_root = parent == NO_ROW;
        *node = stack_node_add(
            nodes, (struct stack_node_row){parent, is_root ? 0 : nodes->depth[parent] + 1, text, .line = NO_INTEGER,
                                           .user_node = is_root ? NO_ROW : nodes->user_node[parent]});
        read_frame(grower, *node);
    }
    return *node;
}

static row_id add_stack(struct grower *grower, string_id stack)
{
    row_id node = NO_ROW;
    for (struct text_span rest = span_of(text_of(grower->profile, stack)); span_length(rest);) {
        struct text_span frame = take_outermost_frame(&rest);
        node = span_length(frame) ? node_below(grower, node, frame) : node;
    }
    return node;
}

void link_stacks(struct profile *profile)
{
    const struct op_table *ops = profile->op;
    struct key_map known = {.memory = profile->memory};
    struct grower grower = {profile, string_cache_for(profile->strings), known, known};
    table_resize(&profile->op_stack->any, ops->count);
    row_id node = NO_ROW;
    for (row_id op = 0; op < ops->count; op++) {
        if (!op || ops->stack[op] != ops->stack[op - 1]) {
            row_id *innermost = key_map_at(&known, ops->stack[op]);
            node = *innermost = *innermost == NO_ROW ? add_stack(&grower, ops->stack[op]) : *innermost;
        }
        profile->op_stack->node[op] = node;
    }
    key_map_free(&known);
    key_map_free(&grower.nodes);
    key_map_free(&grower.first_nodes);
    string_cache_free(&grower.texts);
}
