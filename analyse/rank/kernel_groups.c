/* Kernel time by type, and by type and input shapes. */
#include "analyse/model/sort.h"
#include "analyse/rank/accounting.h"
#include "analyse/rank/stated_accounts.h"

struct shape_finder {
    struct profile *profile;
    row_id *launchers;
    struct key_map labelled; /* by an operator's shapes */
    string_id unknown;
    struct key_map types; /* by a kernel's type and name */
};

struct shapes {
    string_id text;
    enum shape_source source;
};

static bool has_dims(const struct profile *profile, row_id op)
{
    row_id list = op == NO_ROW ? NO_ROW : profile->op_tensors->list[op];
    return list != NO_ROW && profile->tensor_list->has_dims[list];
}

static string_id labelled_shapes(struct shape_finder *finder, row_id op)
{
    struct profile *profile = finder->profile;
    string_id *labelled = key_map_at(&finder->labelled, profile->op->shapes[op]);
    if (*labelled != KEY_ABSENT)
        return *labelled;
    char *text = memory_printf(profile->memory, "of the operator: %s", text_of(profile, profile->op->shapes[op]));
    size_t length = 0;
    for (const char *at = text; *at; at++)
        if (*at != '\r' && *at != '\n')
            text[length++] = *at;
    *labelled = strings_add(profile->strings, text, length);
    memory_free(profile->memory, text);
    return *labelled;
}

/* Custom kernels, and all at level 0, have no shapes. Their operator may, around the range of the launch itself. */
static struct shapes shapes_of(struct shape_finder *finder, row_id task)
{
    const struct profile *profile = finder->profile;
    row_id tensors = profile->kernel->tensors[profile->task->kernel[task]], call = profile->task->call[task];
    string_id own = tensors == NO_ROW ? NO_STRING : profile->tensors->input_shapes[tensors];
    if (own != NO_STRING && own != finder->unknown)
        return (struct shapes){own, SHAPES_OF_KERNEL};
    row_id op = call == NO_ROW ? NO_ROW : finder->launchers[call];
    if (op != NO_ROW && !has_dims(profile, op))
        op = profile->op_node->parent[op];
    return has_dims(profile, op) ? (struct shapes){labelled_shapes(finder, op), SHAPES_OF_OPERATOR}
                                 : (struct shapes){own, SHAPES_UNKNOWN};
}

static string_id type_of(struct shape_finder *finder, row_id task)
{
    const struct profile *profile = finder->profile;
    row_id kernel = profile->task->kernel[task];
    if (kernel == NO_ROW)
        return intern(profile, "(not described)");
    string_id *type =
        key_map_at(&finder->types, key_of_pair(profile->kernel->type[kernel], profile->kernel->name[kernel]));
    if (*type == KEY_ABSENT)
        *type = type_or_name(profile, kernel);
    return *type;
}

static void divide_compute(struct shape_finder *finder)
{
    struct profile *profile = finder->profile;
    const struct task_table *tasks = profile->task;
    struct kernel_type_table *types = profile->kernel_type;
    struct coverage compute = coverage_of(profile, 1U << PART_COMPUTE);
    struct key_map rows = {.memory = profile->memory};
    int64_t charged_until = INT64_MIN;
    for (row_id task = 0; task < tasks->count; task++) {
        if (!is_accounted_device(profile, tasks->device[task]) ||
            (!task_computes(profile, task) && !is_unnamed_kernel(profile, task)))
            continue;
        int64_t time = covered(&compute, MAX(tasks->start[task], charged_until), tasks->end[task]);
        bool begins = accounted_step_at(profile, tasks->start[task]) != NO_ROW;
        charged_until = MAX(charged_until, tasks->end[task]);
        if (!time && !begins)
            continue;
        string_id type = type_of(finder, task);
        row_id row = key_map_number(&rows, type);
        if (row == types->count)
            kernel_type_add(types, (struct kernel_type_row){.type = type});
        types->calls[row] += begins;
        types->ms[row] += (double)time;
    }
    for (row_id row = 0; row < types->count; row++)
        types->ms[row] = ms_per_step(profile, types->ms[row]);
    sort_largest_first(&types->any, types->ms);
    key_map_free(&rows);
    coverage_free(&compute);
}

static void group_kernels(struct profile *profile)
{
    const struct task_table *tasks = profile->task;
    struct kernel_group_table *groups = profile->kernel_group;
    struct key_map rows = {.memory = profile->memory};
    struct shape_finder finder = {profile, launchers_of_calls(profile), rows, intern(profile, "N/A"), rows};
    for (row_id task = 0; task < tasks->count; task++) {
        if (!is_accounted_kernel(profile, task))
            continue;
        string_id type = type_of(&finder, task);
        struct shapes shapes = shapes_of(&finder, task);
        row_id row = key_map_number(&rows, key_of_pair(type, shapes.text));
        if (row == groups->count)
            kernel_group_add(groups, (struct kernel_group_row){type, shapes.text,
                                                               is_fused_with_collective(text_of(profile, type)),
                                                               .shortest_ms = INFINITY, .shapes_from = shapes.source});
        double duration = (double)(tasks->end[task] - tasks->start[task]);
        groups->calls[row]++;
        groups->ms[row] += duration;
        groups->shortest_ms[row] = MIN(groups->shortest_ms[row], duration / 1e6);
    }
    for (row_id row = 0; row < groups->count; row++)
        groups->ms[row] = ms_per_step(profile, groups->ms[row]);
    sort_largest_first(&groups->any, groups->ms);
    key_map_free(&rows);
    divide_compute(&finder);
    key_map_free(&finder.labelled);
    key_map_free(&finder.types);
    memory_free(profile->memory, finder.launchers);
}

void rank_kernel_groups(struct profile *profile)
{
    for_each_account(profile, is_stated_account(profile) ? group_stated_kernels : group_kernels,
                     "kernel_group kernel_type");
}
