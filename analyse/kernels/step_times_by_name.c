/* The time of each step by kernel, operator, shape, module and class of work, which diff compares. */
#include "analyse/kernels/counters.h"
#include "analyse/model/op_times.h"
#include "analyse/model/sort.h"
#include "analyse/model/steps.h"
#include "analyse/rank/accounting.h"
#include "analyse/rank/stated_accounts.h"
#include "analyse/rank/work_names.h"

struct ledger {
    const struct profile *profile; /* shows one account */
    row_id first_step;             /* the account's first row in the whole of step_account */
    struct byte_map rows;
    struct counter_columns columns;
    bool *is_step; /* by operator, as are the next two */
    int64_t *self_times;
    struct work_origin *origins;
    string_id *modules;
    struct key_map classes; /* by call and kernel name */
    string_id no_operator, no_module, between_operators, undescribed;
};

/* Returns the row. */
static row_id charge(struct ledger *ledger, struct step_time_by_name_row cost)
{
    struct step_time_by_name_table *costs = ledger->profile->step_time_by_name;
    cost.step += ledger->first_step;
    cost.pipes = NO_ROW;
    const uint32_t key[] = {cost.step, cost.kind, cost.name, cost.shapes, cost.types};
    struct byte_entry *entry = byte_map_at(&ledger->rows, key, sizeof key);
    if (entry->value == KEY_ABSENT)
        return entry->value = step_time_by_name_add(costs, cost);
    costs->time[entry->value] = add_durations(costs->time[entry->value], cost.time);
    costs->duration[entry->value] = add_durations(costs->duration[entry->value], cost.duration);
    costs->calls[entry->value] += cost.calls;
    return entry->value;
}

/* Where the host works, or only totals are stated, nothing runs side by side. */
static void charge_whole(struct ledger *ledger, struct step_time_by_name_row cost)
{
    cost.duration = cost.time;
    charge(ledger, cost);
}

static void charge_pipes(struct ledger *ledger, row_id row, int64_t duration, const double ratios[PIPE_COUNT])
{
    struct pipe_time_table *times = ledger->profile->pipe_time;
    row_id *first = &ledger->profile->step_time_by_name->pipes[row];
    if (*first == NO_ROW) {
        *first = times->count;
        for (enum pipe pipe = PIPE_NONE; pipe < PIPE_COUNT; pipe++)
            pipe_time_add(times, (struct pipe_time_row){0});
    }
    times->ns[*first] += (double)duration;
    for (enum pipe pipe = PIPE_MAC; pipe < PIPE_COUNT; pipe++)
        times->ns[*first + pipe] += ratios[pipe] > 0 ? ratios[pipe] * (double)duration : 0;
}

/* torch_npu wraps each launch in a range named after CANN's function. Users know the operator around that. */
static string_id launcher_of(const struct ledger *ledger, row_id op)
{
    const struct profile *profile = ledger->profile;
    if (op == NO_ROW || ledger->is_step[op])
        return ledger->no_operator;
    row_id parent = profile->op_node->parent[op];
    bool is_wrapper = starts_with(text_of(profile, profile->op->name[op]), "aclnn");
    return profile->op->name[is_wrapper && parent != NO_ROW && !ledger->is_step[parent] ? parent : op];
}

static string_id class_of(struct ledger *ledger, string_id call, row_id kernel)
{
    const struct profile *profile = ledger->profile;
    if (kernel == NO_ROW)
        return ledger->undescribed;
    string_id *name = key_map_at(&ledger->classes, key_of_pair(call, profile->kernel->name[kernel]));
    if (*name == KEY_ABSENT)
        *name = intern(profile, class_of_work(text_of(profile, call), text_of(profile, type_or_name(profile, kernel))));
    return *name;
}

static void charge_kernel(struct ledger *ledger, row_id task, row_id step, int64_t time, bool begins)
{
    const struct profile *profile = ledger->profile;
    row_id kernel = profile->task->kernel[task], tensors = kernel == NO_ROW ? NO_ROW : profile->kernel->tensors[kernel];
    row_id op = profile->task_origin->op[task], module = profile->task_origin->module[task];
    struct work_origin origin = op == NO_ROW ? (struct work_origin){0} : ledger->origins[op];
    string_id launcher = launcher_of(ledger, op);
    const string_id names[][2] = {
        {COST_OPERATOR, launcher},
        {COST_CALL, origin.call ? origin.call : launcher},
        {COST_MODULE, module != NO_ROW && ledger->modules[module] ? ledger->modules[module] : ledger->no_module},
        {COST_CLASS, class_of(ledger, origin.call, kernel)},
        {COST_KERNEL, kernel == NO_ROW ? ledger->undescribed : profile->kernel->name[kernel]}};
    struct step_time_by_name_row cost = {step, .time = time, .calls = begins,
                                         .duration =
                                             begins ? profile->task->end[task] - profile->task->start[task] : 0};
    row_id by_kernel = NO_ROW;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        cost.kind = (uint8_t)names[i][0];
        cost.name = names[i][1];
        by_kernel = charge(ledger, cost);
    }
    cost.kind = COST_SHAPE;
    if (tensors != NO_ROW) {
        cost.shapes = profile->tensors->input_shapes[tensors];
        cost.types = profile->tensors->input_types[tensors];
    }
    row_id by_shape = charge(ledger, cost);
    double ratios[PIPE_COUNT];
    read_pipes(profile, &ledger->columns, task, ratios);
    if (busiest_pipe(ratios)) {
        charge_pipes(ledger, by_kernel, cost.duration, ratios);
        charge_pipes(ledger, by_shape, cost.duration, ratios);
    }
}

/* Where kernels run side by side, the time goes to the one that began first, so that no moment counts twice. */
static void charge_kernels(struct ledger *ledger)
{
    const struct profile *profile = ledger->profile;
    const struct task_table *tasks = profile->task;
    const struct step_account_table *steps = profile->step_account;
    struct coverage compute = coverage_of(profile, 1U << PART_COMPUTE);
    int64_t charged_until = 0;
    for (row_id task = 0, first = 0; task < tasks->count; task++) {
        if ((!task_computes(profile, task) && !is_unnamed_kernel(profile, task)) ||
            !is_accounted_device(profile, tasks->device[task]))
            continue;
        int64_t start = tasks->start[task], end = tasks->end[task];
        while (first < steps->count && steps->end[first] <= start)
            first++;
        for (row_id step = first; step < steps->count && steps->start[step] < MAX(end, start + 1); step++) {
            int64_t time =
                covered(&compute, MAX(MAX(start, charged_until), steps->start[step]), MIN(end, steps->end[step]));
            charge_kernel(ledger, task, step, time, start >= steps->start[step]);
        }
        charged_until = MAX(charged_until, end);
    }
    coverage_free(&compute);
}

/* Only totals by type are stated, so each step gets the same share of them. */
static void charge_stated_kernels(struct ledger *ledger)
{
    const struct profile *profile = ledger->profile;
    const struct stated_kernel_table *kernels = profile->stated_kernel;
    int64_t steps = profile->step_account->count;
    for (row_id kernel = 0; kernel < kernels->count && !(profile->account->gaps[0] & (GAP_KERNELS | GAP_SOME_KERNELS));
         kernel++) {
        int64_t calls = stated_calls(profile, kernel);
        for (row_id step = 0; step < steps && is_accounted_device(profile, kernels->device[kernel]); step++)
            for (unsigned kind = COST_KERNEL; kind <= COST_SHAPE; kind++)
                charge_whole(ledger,
                             (struct step_time_by_name_row){
                                 step, kind, kind == COST_OPERATOR ? ledger->no_operator : kernels->type[kernel],
                                 .time = (int64_t)MIN(stated_time_a_step(profile, kernel), 0x1p62),
                                 .calls = calls / steps + (step < calls % steps)});
    }
}

/* For each marked step, its row in step_account. The caller frees them. */
static row_id *accounts_of_marks(const struct profile *profile)
{
    struct key_map by_number = {.memory = profile->memory};
    for (row_id step = 0; step < profile->step_account->count; step++)
        *key_map_at(&by_number, (uint64_t)profile->step_account->number[step]) = step;
    row_id *accounts = no_rows(profile->memory, profile->step->count);
    for (row_id step = 0; step < profile->step->count; step++)
        if (step_number(profile, step) != NO_INTEGER)
            accounts[step] = key_map_get(&by_number, (uint64_t)step_number(profile, step));
    key_map_free(&by_number);
    return accounts;
}

static void charge_operator(struct ledger *ledger, row_id op, row_id step)
{
    string_id name = ledger->is_step[op] ? ledger->between_operators : ledger->profile->op->name[op];
    string_id call = ledger->origins[op].call;
    row_id parent = ledger->profile->op_node->parent[op];
    bool is_outermost = !call || parent == NO_ROW || ledger->origins[parent].call != call;
    int64_t time = ledger->self_times[op];
    charge_whole(ledger, (struct step_time_by_name_row){step, COST_HOST, name, .time = time, .calls = 1});
    charge_whole(ledger, (struct step_time_by_name_row){step, COST_HOST_CALL, call ? call : name, .time = time,
                                                        .calls = is_outermost});
}

/* The host runs ahead of the device, so an operator belongs to the step whose mark holds it. */
static void charge_operators(struct ledger *ledger)
{
    const struct profile *profile = ledger->profile;
    const struct step_table *marks = profile->step;
    struct step_finder finder = host_step_finder(profile);
    row_id *accounts = accounts_of_marks(profile);
    for (row_id op = 0; op < profile->op->count; op++) {
        row_id mark = step_at(&finder, profile->op->start[op]);
        row_id step = mark == NO_ROW ? NO_ROW : accounts[mark];
        if (!profile->account->has_marks[0] && keeps_host_time(profile, profile->op->start[op]))
            step = 0;
        if (step != NO_ROW)
            charge_operator(ledger, op, step);
    }
    for (row_id mark = 0; has_steps_without_ops(profile) && !profile->op->count && mark < marks->count; mark++)
        if (accounts[mark] != NO_ROW)
            charge_whole(ledger, (struct step_time_by_name_row){accounts[mark], COST_HOST, ledger->between_operators,
                                                                .time = marks->host_end[mark] - marks->host_start[mark],
                                                                .calls = 1});
    memory_free(profile->memory, accounts);
    step_finder_free(&finder);
}

void kernels_step_times_by_name(struct profile *profile)
{
    if (!profile->step_account->count)
        return;
    struct ledger ledger = {.rows = byte_map_empty(profile->memory),
                            .columns = find_counter_columns(profile),
                            .is_step = find_step_ops(profile),
                            .self_times = ALLOCATE(profile->memory, int64_t, profile->op->count),
                            .origins = find_work_origins(profile),
                            .modules = name_module_classes(profile),
                            .classes = {.memory = profile->memory},
                            .no_module = intern(profile, NO_MODULE),
                            .no_operator = intern(profile, "(no operator)"),
                            .between_operators = intern(profile, "(between operators)"),
                            .undescribed = intern(profile, "(not described)")};
    row_id *enclosing = find_enclosing_ops(profile, ledger.is_step);
    measure_self_times(profile, enclosing, ledger.self_times);
    memory_free(profile->memory, enclosing);
    /* Each account gets all of the host's time, so that a mean over devices leaves it whole. */
    for (row_id account = 0; account < profile->account->count; account++) {
        struct profile view = account_view(profile, account);
        ledger.profile = &view;
        if (view.step_account->count) {
            (is_stated_account(&view) ? charge_stated_kernels : charge_kernels)(&ledger);
            charge_operators(&ledger);
        }
        ledger.first_step += view.step_account->count;
        account_view_free(&view, profile);
    }
    byte_map_free(&ledger.rows);
    key_map_free(&ledger.classes);
    memory_free(profile->memory, ledger.origins);
    memory_free(profile->memory, ledger.modules);
    memory_free(profile->memory, ledger.is_step);
    memory_free(profile->memory, ledger.self_times);
}
