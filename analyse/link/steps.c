/*
 * Defines the steps. They come from the first source that has any: PyTorch's ProfilerStep operators, the steps that an
 * input states on the host (host_step), or those that it states on a device (device_step). Failing all these, they
 * are found in the repetition of the kernels.
 *
 * A device's bounds leave out the time in which it waited for the host, which is what users most need to see. So a
 * step begins where the one numbered before it ends. If the device worked for steps 1, 2 and 5 at 0-10, 14-20 and
 * 50-60, they are 0-10, 10-20 and 50-60.
 */
#include "analyse/model/steps.h"
#include "analyse/link/repeated_steps.h"
#include "analyse/model/passes.h"
#include "analyse/model/sort.h"

static void add_marked_steps(struct profile *profile)
{
    const struct op_table *ops = profile->op;
    struct key_map labels = {.memory = profile->memory};
    for (row_id op = 0; op < ops->count; op++) {
        /* A step may lie within a range of the user's, but not within another step. */
        if (profile->step->count && ops->end[op] <= profile->step->host_end[profile->step->count - 1])
            continue;
        string_id *label = key_map_at(&labels, ops->name[op]);
        if (*label == KEY_ABSENT) {
            const char *name = text_of(profile, ops->name[op]);
            *label = strstr(name, "ProfilerStep#") ? intern(profile, strrchr(name, '#') + 1) : NO_STRING;
        }
        if (*label != NO_STRING)
            step_add(profile->step, (struct step_row){*label, ops->start[op], ops->end[op], op, STEP_SOURCE_MARK,
                                                      .thread = ops->thread[op]});
    }
    key_map_free(&labels);
}

static void add_host_steps(struct profile *profile)
{
    const struct host_step_table *stated = profile->host_step;
    for (row_id row = 0; row < stated->count; row++)
        if (stated->start[row] < stated->end[row])
            step_add(profile->step, (struct step_row){stated->label[row], stated->start[row], stated->end[row], NO_ROW,
                                                      stated->source[row], .thread = stated->thread[row],
                                                      .class = stated->class[row], .tokens = stated->tokens[row]});
}

static void close_gaps(struct profile *profile)
{
    struct step_table *steps = profile->step;
    for (row_id step = 1; step < steps->count; step++) {
        int64_t number = step_number(profile, step);
        if (number != NO_INTEGER && number - 1 == step_number(profile, step - 1))
            steps->host_start[step] = MIN(steps->host_start[step], steps->host_end[step - 1]);
    }
}

static void add_device_steps(struct profile *profile)
{
    const struct device_step_table *stated = profile->device_step;
    struct step_table *steps = profile->step;
    struct key_map by_label = {.memory = profile->memory};
    row_id *order = rows_by_integer(profile->memory, stated->start, stated->count);
    for (size_t i = 0; i < stated->count; i++) {
        row_id row = order[i], step = key_map_number(&by_label, stated->label[row]);
        int64_t start = stated->start[row];
        if (step == steps->count)
            step_add(steps,
                     (struct step_row){stated->label[row], start, start, NO_ROW, stated->source[row],
                                       .is_on_device = true, .device = stated->device[row], .device_start = start});
        steps->host_end[step] = MAX(steps->host_end[step], stated->end[row]);
    }
    close_gaps(profile);
    memory_free(profile->memory, order);
    key_map_free(&by_label);
}

void link_steps(struct profile *profile)
{
    add_marked_steps(profile);
    if (!profile->step->count)
        add_host_steps(profile);
    if (!profile->step->count)
        add_device_steps(profile);
    if (!profile->step->count)
        add_repeated_steps(profile);
}
