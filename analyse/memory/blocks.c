/*
 * Says what each block is for: its operator, line and module, and its category. The category follows from the phase in
 * which it was allocated and from how long it lived:
 *
 *     allocated in              released                              is
 *     any operator              before the outermost operator ended   a temporary
 *     a module's constructor    later                                 a parameter
 *     forward, recomputation    later                                 an activation
 *     backward, optimizer       within the same pass                  a temporary
 *     backward                  later                                 a gradient
 *     optimizer                 later                                 the optimizer's state
 *
 * What a forward pass keeps beyond the next step, such as a cache or a leak, is no activation, and counts as other.
 * Where modules and optimizers state their tensors, a block that stays at such an address is what they say.
 */
#include "analyse/memory/blocks.h"

/* The answers about each name and stack are kept, because there are few. */
struct describer {
    struct profile *profile;
    struct key_map op_kinds, constructors;
    struct key_map stated_categories; /* by address */
};

enum op_kind { OP_RANGE, OP_COMPUTES, OP_ONLY_ALLOCATES };

static enum op_kind kind_of_op(struct describer *describer, row_id op)
{
    static const char *const ALLOCATORS[] = {"aten::empty", "aten::new_empty", "aten::resize_", "aten::resize_as_"};
    string_id id = describer->profile->op->name[op];
    uint32_t *kind = key_map_at(&describer->op_kinds, id);
    if (*kind != KEY_ABSENT)
        return *kind;
    const char *name = text_of(describer->profile, id);
    *kind = strstr(name, "::") && !strstr(name, "autograd::") ? OP_COMPUTES : OP_RANGE;
    for (size_t i = 0; i < COUNT_OF(ALLOCATORS); i++)
        *kind = starts_with(name, ALLOCATORS[i]) ? OP_ONLY_ALLOCATES : *kind;
    return *kind;
}

static row_id calling_operator(struct describer *describer, row_id op)
{
    row_id parent = describer->profile->op_node->parent[op];
    return parent != NO_ROW && kind_of_op(describer, parent) != OP_RANGE ? parent : NO_ROW;
}

static row_id working_operator(struct describer *describer, row_id op)
{
    while (kind_of_op(describer, op) == OP_ONLY_ALLOCATES && calling_operator(describer, op) != NO_ROW)
        op = calling_operator(describer, op);
    return op;
}

static row_id outermost_operator(struct describer *describer, row_id op)
{
    for (row_id caller; (caller = calling_operator(describer, op)) != NO_ROW;)
        op = caller;
    return op;
}

/* Whether a module was being built, or moved to the device. */
static bool is_in_constructor(struct describer *describer, row_id stack)
{
    const struct profile *profile = describer->profile;
    const struct stack_node_table *nodes = profile->stack_node;
    uint32_t *answer = key_map_at(&describer->constructors, stack);
    if (*answer != KEY_ABSENT)
        return *answer;
    *answer = false;
    for (row_id node = stack; node != NO_ROW && !*answer; node = nodes->parent[node]) {
        const char *function = text_of(profile, nodes->function[node]);
        *answer = (text_equal(function, "__init__") || text_equal(function, "_apply")) &&
                  strstr(text_of(profile, nodes->file[node]), "torch/nn/modules/");
    }
    return *answer;
}

/* The phase of the optimizer also has what the script does between the backward pass and its step. */
static bool is_in_optimizer(const struct profile *profile, row_id op)
{
    while (op != NO_ROW && !starts_with(text_of(profile, profile->op->name[op]), "Optimizer."))
        op = profile->op_node->parent[op];
    return op != NO_ROW;
}

static enum memory_category category_by_phase(const struct profile *profile, const struct memory_block_row *block)
{
    const struct memory_pass_table *passes = profile->memory_pass;
    const struct memory_step_table *steps = profile->memory_step;
    if (block->phase == PHASE_BACKWARD || block->phase == PHASE_OPTIMIZER) {
        size_t next = count_at_most(passes->start, passes->count, block->start);
        if (block->end != NO_INTEGER && (next == passes->count || block->end < passes->start[next]))
            return HELD_TEMPORARIES;
        return block->phase == PHASE_BACKWARD ? HELD_GRADIENTS : HELD_OPTIMIZER_STATE;
    }
    bool is_kept = block->end == NO_INTEGER && steps->count && block->start < steps->start[steps->count - 1];
    return block->phase == PHASE_OTHER || is_kept ? HELD_OTHER : HELD_ACTIVATIONS;
}

static void describe_operator(struct describer *describer, row_id op, struct memory_block_row *block)
{
    const struct profile *profile = describer->profile;
    row_id outermost = outermost_operator(describer, op);
    block->operator= profile->op->name[working_operator(describer, op)];
    block->phase = profile->op_phase->phase[op];
    block->module = profile->op_phase->module[op];
    block->line = profile->op_line->line[op];
    if (block->end != NO_INTEGER && block->end <= profile->op->end[outermost] &&
        kind_of_op(describer, outermost) != OP_RANGE)
        block->category = HELD_TEMPORARIES;
    else if (is_in_constructor(describer, profile->op_stack->node[op]))
        block->category = HELD_PARAMETERS;
    else
        block->category = category_by_phase(profile, block);
    if (block->category == HELD_OPTIMIZER_STATE && !is_in_optimizer(profile, op))
        block->category = HELD_OTHER;
}

/* A release may be lost, or made by a thread that is not profiled. The block has gone once its address is used again.
 */
static void find_ends(struct profile *profile)
{
    const struct memory_event_table *events = profile->memory_event;
    const struct allocation_table *blocks = profile->allocation;
    row_id *ended = profile->memory_block->ended;
    struct key_map unreleased = {.memory = profile->memory};
    for (row_id block = 0; block < blocks->count; block++) {
        row_id event = blocks->allocated[block];
        uint64_t address = (uint64_t)events->address[event] ^ (uint64_t)events->device[event] << 56;
        row_id earlier = events->address[event] ? key_map_get(&unreleased, address) : NO_ROW;
        if (earlier != NO_ROW && ended[earlier] == NO_ROW)
            ended[earlier] = event;
        ended[block] = blocks->released[block];
        if (ended[block] == NO_ROW)
            *key_map_at(&unreleased, address) = block;
    }
    key_map_free(&unreleased);
}

static struct memory_block_row describe_block(struct describer *describer, row_id row, row_id ended)
{
    const struct profile *profile = describer->profile;
    const struct memory_event_table *events = profile->memory_event;
    const struct allocation_table *blocks = profile->allocation;
    row_id event = blocks->allocated[row];
    struct memory_block_row block = {.bytes = MIN(MAX(events->size[event], 0), MOST_BYTES),
                                     .start = events->time[event],
                                     .end = ended == NO_ROW ? NO_INTEGER : events->time[ended],
                                     .ended = ended,
                                     .device = events->device[event],
                                     .operator= blocks->name[row],
                                     .module = NO_ROW,
                                     .step = step_number_at(profile, events->time[event]),
                                     .is_workspace = events->is_workspace[event]};
    if (blocks->op[row] != NO_ROW) {
        describe_operator(describer, blocks->op[row], &block);
    } else {
        /* Without an operator's bounds, what goes before the next block comes was never passed on. */
        bool is_brief = row + 1 < blocks->count && ended < blocks->allocated[row + 1];
        block.phase = phase_at(profile, block.start);
        block.category = is_brief ? HELD_TEMPORARIES : category_by_phase(profile, &block);
    }
    uint32_t stated = key_map_get(&describer->stated_categories, (uint64_t)events->address[event]);
    if (block.is_workspace)
        block.category = HELD_TEMPORARIES;
    else if (stated != KEY_ABSENT && ended == NO_ROW)
        block.category = (uint8_t)stated;
    return block;
}

void memory_describe_blocks(struct profile *profile)
{
    struct memory_block_table *blocks = profile->memory_block;
    struct key_map empty = {.memory = profile->memory};
    struct describer describer = {profile, empty, empty, empty};
    const struct model_tensor_table *tensors = profile->model_tensor;
    for (row_id row = 0; row < tensors->count; row++)
        if (tensors->category[row] != HELD_GRADIENTS)
            *key_map_at(&describer.stated_categories, (uint64_t)tensors->address[row]) = tensors->category[row];
    table_reserve(&blocks->any, profile->allocation->count);
    find_ends(profile);
    for (row_id block = 0; block < profile->allocation->count; block++)
        memory_block_add(blocks, describe_block(&describer, block, blocks->ended[block]));
    key_map_free(&describer.op_kinds);
    key_map_free(&describer.stated_categories);
    key_map_free(&describer.constructors);
}
