/*
 * Gives each operator its phase of training, and the module that it works for.
 *
 * Autograd's nodes and the optimizer's ranges say what they are, and so does all that they call. An operator that gets
 * a sequence number inside a node runs with gradients on, so it computes a forward result again. The other operators
 * take their phase from the stretch that they lie in:
 *
 *     ProfilerStep   linear loss   topk    MmBackward0 {linear, mm}   norm mul    Optimizer.step {add_}   item
 *                    forward       other   backward, recomputation    optimizer   optimizer               other
 *
 * A node works for the module of the forward operator with its sequence number. Each thread counts on its own, so the
 * nodes inside a checkpoint's node look among the recomputed operators. A node that only stores a gradient has no
 * number, and follows the one that made the gradient.
 */
#include "analyse/kernels/inferred_phases.h"
#include "analyse/model/passes.h"
#include "analyse/rank/accounting.h"
#include "analyse/rank/work_names.h"

/* With a phase: it comes from the stretch, and the operator's callees do not inherit it. */
#define BY_STRETCH 0x80

enum op_kind { OP_PLAIN, OP_DISPATCHED, OP_STEP, OP_NODE, OP_CHECKPOINT, OP_REDUCER, OP_OPTIMIZER, OP_ZERO_GRAD };

struct phaser {
    struct profile *profile;
    struct key_map kinds;           /* by name */
    struct key_map forward_modules; /* by sequence number, and whether it was recomputed */
    struct key_map first_modules;   /* by name */
    struct key_map threads;         /* whether each began with a node */
    bool *has_node;                 /* by operator: whether the backward pass runs a node for it */
    row_id stretch;                 /* its first operator */
    enum work_phase before;         /* what came before it */
    row_id latest_module, recomputing_op;
};

static enum op_kind kind_of_name(const char *name)
{
    if (starts_with(name, "ProfilerStep#"))
        return OP_STEP;
    if (starts_with(name, "autograd::engine::evaluate_function"))
        return OP_NODE;
    if (starts_with(name, "Optimizer."))
        return starts_with(name, "Optimizer.zero_grad") ? OP_ZERO_GRAD : OP_OPTIMIZER;
    if (starts_with(name, "torch.distributed.ddp.reducer::"))
        return OP_REDUCER;
    if (ends_with(name, "Backward") && has_any_word(span_of(name), "checkpoint recompute"))
        return OP_CHECKPOINT;
    if (*name < 'a' || !strstr(name, "::"))
        return OP_PLAIN;
    return has_any_word(span_of(name), "apply_adam fused_adam fused_sgd") ? OP_OPTIMIZER : OP_DISPATCHED;
}

static enum op_kind kind_of(struct phaser *phaser, row_id op)
{
    string_id name = phaser->profile->op->name[op];
    uint32_t *kind = key_map_at(&phaser->kinds, name);
    if (*kind == KEY_ABSENT)
        *kind = kind_of_name(text_of(phaser->profile, name));
    return *kind;
}

/* The loss is the last operator with a node. Metrics follow it, and use up no sequence numbers. */
static int64_t end_of_loss(const struct phaser *phaser, row_id first_node)
{
    const struct op_table *ops = phaser->profile->op;
    int64_t highest = -1;
    for (row_id op = first_node; op-- > phaser->stretch;) {
        if (phaser->has_node[op])
            return highest - 1 <= ops->sequence[op] ? ops->end[op] : INT64_MAX;
        highest = MAX(highest, ops->sequence[op]);
    }
    return INT64_MAX;
}

/* `next` begins with this operator. PHASE_OTHER stands for the edge of a step. */
static void end_stretch(struct phaser *phaser, row_id op, enum work_phase next)
{
    uint8_t *phases = phaser->profile->op_phase->phase;
    enum work_phase phase = next == PHASE_BACKWARD || phaser->before == PHASE_OTHER ? PHASE_FORWARD : next;
    int64_t end = next == PHASE_BACKWARD ? end_of_loss(phaser, op) : INT64_MAX;
    for (; phaser->stretch < op; phaser->stretch++)
        if (phases[phaser->stretch] == BY_STRETCH && phaser->profile->op->start[phaser->stretch] <= end)
            phases[phaser->stretch] |= phase;
    phaser->before = next;
}

static uint64_t key_of_sequence(int64_t sequence, bool is_recomputed)
{
    return (uint64_t)sequence << 1 | is_recomputed;
}

static bool is_backward(unsigned phase)
{
    return phase == PHASE_BACKWARD || phase == PHASE_RECOMPUTATION;
}

/* The engine's range holds the node and its hooks. Only one of the two may have the number. */
static struct op_phase_row place_node(struct phaser *phaser, row_id op, struct op_phase_row around)
{
    const struct profile *profile = phaser->profile;
    row_id parent = profile->op_node->parent[op];
    bool has_range = parent != NO_ROW && kind_of(phaser, parent) == OP_NODE && kind_of(phaser, op) != OP_NODE;
    row_id caller = has_range ? profile->op_node->parent[parent] : parent;
    bool is_nested = caller != NO_ROW && is_backward(profile->op_phase->phase[caller]);
    if (!is_backward(around.phase))
        end_stretch(phaser, op, PHASE_BACKWARD);
    if (profile->op->sequence[op] >= 0)
        phaser->latest_module =
            key_map_get(&phaser->forward_modules, key_of_sequence(profile->op->sequence[op], is_nested));
    if (has_range)
        profile->op_phase->module[parent] = phaser->latest_module;
    return (struct op_phase_row){PHASE_BACKWARD, phaser->latest_module};
}

/* A custom function has a sequence number even with gradients off, so it counts only where others recompute. */
static bool recomputes(struct phaser *phaser, row_id op)
{
    row_id parent = phaser->profile->op_node->parent[op];
    if (phaser->profile->op->sequence[op] < 0)
        return false;
    if (kind_of(phaser, op) == OP_DISPATCHED || kind_of(phaser, parent) == OP_CHECKPOINT)
        phaser->recomputing_op = parent;
    return phaser->recomputing_op == parent;
}

/* A module that is called again from a node has lost its callers. */
static row_id module_in_forward_pass(const struct phaser *phaser, row_id module)
{
    return key_map_get(&phaser->first_modules, phaser->profile->module->name[module]);
}

static bool is_on_backward_thread(struct phaser *phaser, row_id op, bool is_node)
{
    uint32_t *is_backward_thread = key_map_at(&phaser->threads, phaser->profile->op->thread[op]);
    if (*is_backward_thread == KEY_ABSENT)
        *is_backward_thread = is_node;
    return *is_backward_thread;
}

static struct op_phase_row place_op(struct phaser *phaser, row_id op)
{
    const struct profile *profile = phaser->profile;
    row_id parent = profile->op_node->parent[op], module = profile->op_module->module[op];
    struct op_phase_row around = {BY_STRETCH, NO_ROW};
    if (parent != NO_ROW)
        around = (struct op_phase_row){profile->op_phase->phase[parent], profile->op_phase->module[parent]};
    enum op_kind kind = kind_of(phaser, op);
    bool is_node = kind == OP_NODE || profile->op->forward_thread[op];
    bool follows_nodes = parent == NO_ROW && is_on_backward_thread(phaser, op, is_node);
    if (is_node)
        return place_node(phaser, op, around);
    if (around.phase == PHASE_RECOMPUTATION || (around.phase == PHASE_BACKWARD && recomputes(phaser, op)))
        return (struct op_phase_row){PHASE_RECOMPUTATION,
                                     module == NO_ROW ? around.module : module_in_forward_pass(phaser, module)};
    if (around.phase == PHASE_BACKWARD)
        return around;
    if (kind == OP_STEP || kind == OP_OPTIMIZER)
        end_stretch(phaser, op, kind == OP_STEP ? PHASE_OTHER : PHASE_OPTIMIZER);
    if (kind == OP_OPTIMIZER || kind == OP_ZERO_GRAD)
        return (struct op_phase_row){PHASE_OPTIMIZER, module};
    if (kind == OP_REDUCER || (follows_nodes && kind != OP_STEP))
        return (struct op_phase_row){PHASE_BACKWARD, NO_ROW};
    /* An optimizer may run the forward pass itself, as a closure. Its own work has gradients off. */
    if (module != NO_ROW ||
        (around.phase == PHASE_OPTIMIZER && kind == OP_DISPATCHED && profile->op->sequence[op] >= 0))
        return (struct op_phase_row){PHASE_FORWARD, module};
    return (struct op_phase_row){around.phase & BY_STRETCH ? BY_STRETCH : around.phase, NO_ROW};
}

void kernels_op_phases(struct profile *profile)
{
    const struct op_table *ops = profile->op;
    struct op_phase_table *phases = profile->op_phase;
    const struct key_map empty = {.memory = profile->memory};
    struct phaser phaser = {profile, empty, empty, empty, empty, .latest_module = NO_ROW, .recomputing_op = NO_ROW};
    for (row_id module = profile->module->count; module--;)
        *key_map_at(&phaser.first_modules, profile->module->name[module]) = module;
    phaser.has_node = ALLOCATE(profile->memory, bool, ops->count);
    for (row_id link = 0; link < profile->backward_link->count; link++)
        phaser.has_node[profile->backward_link->forward[link]] = true;
    table_resize(&phases->any, ops->count);
    for (row_id op = 0; op < ops->count; op++) {
        struct op_phase_row own = place_op(&phaser, op);
        phases->phase[op] = own.phase;
        phases->module[op] = own.module;
        /* Of the operators with one number, the last made the node. */
        if (ops->sequence[op] >= 0 && own.phase != PHASE_BACKWARD && profile->module->count)
            *key_map_at(&phaser.forward_modules, key_of_sequence(ops->sequence[op], own.phase == PHASE_RECOMPUTATION)) =
                own.module;
    }
    end_stretch(&phaser, ops->count, PHASE_OTHER);
    for (row_id op = 0; op < ops->count; op++)
        phases->phase[op] &= (uint8_t)~BY_STRETCH;
    memory_free(profile->memory, phaser.has_node);
    key_map_free(&phaser.kinds);
    key_map_free(&phaser.forward_modules);
    key_map_free(&phaser.first_modules);
    key_map_free(&phaser.threads);
}

/* A graph that was captured before the profile has no operators. Between two kernels of one phase, it is of that phase.
 */
static void fill_gaps(struct profile *profile)
{
    struct task_origin_table *origins = profile->task_origin;
    row_id last = NO_ROW;
    for (row_id task = 0; task < origins->count; task++) {
        if (origins->op[task] == NO_ROW || !task_computes(profile, task))
            continue;
        bool is_within = last != NO_ROW && origins->phase[last] == origins->phase[task];
        for (row_id between = last + 1; is_within && between < task; between++)
            if (task_computes(profile, between) && profile->task->device[between] == profile->task->device[task])
                origins->phase[between] = origins->phase[task];
        last = task;
    }
}

void kernels_task_origins(struct profile *profile)
{
    const struct task_table *tasks = profile->task;
    row_id *launchers = launchers_of_calls(profile);
    size_t kernels = 0, traced = 0;
    table_reserve(&profile->task_origin->any, tasks->count);
    for (row_id task = 0; task < tasks->count; task++) {
        row_id op = tasks->call[task] == NO_ROW ? NO_ROW : launchers[tasks->call[task]];
        struct task_origin_row origin = {op, NO_ROW, .phase = PHASE_OTHER};
        if (op != NO_ROW) {
            origin.module = profile->op_phase->module[op];
            origin.phase = profile->op_phase->phase[op];
        }
        task_origin_add(profile->task_origin, origin);
        kernels += task_computes(profile, task);
        traced += task_computes(profile, task) && op != NO_ROW;
    }
    memory_free(profile->memory, launchers);
    if (2 * traced < kernels)
        infer_phases(profile);
    else if (traced < kernels)
        fill_gaps(profile);
}
