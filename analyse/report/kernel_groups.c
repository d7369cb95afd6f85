/* Kernel time by type and input shapes. */
#include "analyse/report/accounting.h"

struct shape_finder {
    struct profile *profile;
    row_id *launchers;
    struct key_map labelled; /* by an operator's shapes */
    string_id unknown;
};

static string_id labelled_shapes(struct shape_finder *finder, row_id op)
{
    if (op == NO_ROW)
        return NO_STRING;
    struct profile *profile = finder->profile;
    string_id *labelled = key_map_at(&finder->labelled, profile->op->shapes[op]);
    if (*labelled != KEY_ABSENT)
        return *labelled;
    char *text = memory_printf(profile->memory, "of the operator: %s", text_of(profile, profile->op->shapes[op]));
    size_t length = 0;
    for (const char *at = text; *at; at++)
        if (*at != '\r' && *at != '\n')
            text[length++] = *at;
    text[length] = '\0';
    *labelled = strpbrk(text, "0123456789") ? intern(profile, text) : NO_STRING;
    memory_free(profile->memory, text);
    return *labelled;
}

/* Custom kernels, and all at level 0, have no shapes. Their operator may, around the range of the launch itself. */
static string_id shapes_of(struct shape_finder *finder, row_id task)
{
    const struct profile *profile = finder->profile;
    row_id tensors = profile->kernel->tensors[profile->task->kernel[task]], call = profile->task->call[task];
    string_id own = tensors == NO_ROW ? NO_STRING : profile->tensors->input_shapes[tensors];
    if ((own != NO_STRING && own != finder->unknown) || call == NO_ROW || finder->launchers[call] == NO_ROW)
        return own;
    string_id shapes = labelled_shapes(finder, finder->launchers[call]);
    if (shapes == NO_STRING)
        shapes = labelled_shapes(finder, profile->op_node->parent[finder->launchers[call]]);
    return shapes == NO_STRING ? own : shapes;
}

void report_kernel_groups(struct profile *profile)
{
    const struct task_table *tasks = profile->task;
    struct kernel_group_table *groups = profile->kernel_group;
    struct key_map rows = {.memory = profile->memory};
    struct shape_finder finder = {profile, launchers_of_calls(profile), rows, intern(profile, "N/A")};
    for (row_id task = 0; task < tasks->count; task++) {
        if (!is_accounted_kernel(profile, task))
            continue;
        string_id type = type_or_name(profile, tasks->kernel[task]), shapes = shapes_of(&finder, task);
        row_id row = key_map_number(&rows, key_of_pair(type, shapes));
        if (row == groups->count)
            kernel_group_add(groups,
                             (struct kernel_group_row){type, shapes, is_fused_with_collective(text_of(profile, type)),
                                                       .shortest_ms = INFINITY});
        double duration = (double)(tasks->end[task] - tasks->start[task]);
        groups->calls[row]++;
        groups->ms[row] += duration;
        groups->shortest_ms[row] = MIN(groups->shortest_ms[row], duration / 1e6);
    }
    for (row_id row = 0; row < groups->count; row++)
        groups->ms[row] = ms_per_step(profile, groups->ms[row]);
    sort_largest_first(&groups->any, groups->ms);
    key_map_free(&rows);
    key_map_free(&finder.labelled);
    memory_free(profile->memory, finder.launchers);
}
