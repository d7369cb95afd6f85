#include "analyse/kernels/labels.h"

#include "analyse/kernels/layers.h"
#include "analyse/rank/accounting.h"
#include "analyse/rank/work_names.h"

/* Deeper modules count as their callers, so that the labels of a recursion do not grow with its square. */
#define DEEPEST_MODULE 24

struct labeller labeller_for(const struct profile *profile)
{
    const struct key_map empty = {.memory = profile->memory};
    return (struct labeller){profile, empty, empty, intern(profile, "N/A")};
}

void labeller_free(struct labeller *labeller)
{
    key_map_free(&labeller->labelled);
    key_map_free(&labeller->types);
}

static bool has_dims(const struct profile *profile, row_id op)
{
    row_id list = op == NO_ROW ? NO_ROW : profile->op_tensors->list[op];
    return list != NO_ROW && profile->tensor_list->has_dims[list];
}

static string_id labelled_shapes(struct labeller *labeller, row_id op)
{
    const struct profile *profile = labeller->profile;
    string_id *labelled = key_map_at(&labeller->labelled, profile->op->shapes[op]);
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
struct shapes shapes_of_task(struct labeller *labeller, row_id task)
{
    const struct profile *profile = labeller->profile;
    row_id kernel = profile->task->kernel[task], tensors = kernel == NO_ROW ? NO_ROW : profile->kernel->tensors[kernel];
    string_id own = tensors == NO_ROW ? NO_STRING : profile->tensors->input_shapes[tensors];
    if (own != NO_STRING && own != labeller->unknown)
        return (struct shapes){own, SHAPES_OF_KERNEL};
    row_id op = profile->task_origin->op[task];
    if (op != NO_ROW && !has_dims(profile, op))
        op = profile->op_node->parent[op];
    return has_dims(profile, op) ? (struct shapes){labelled_shapes(labeller, op), SHAPES_OF_OPERATOR}
                                 : (struct shapes){own, SHAPES_UNKNOWN};
}

string_id type_of_task(struct labeller *labeller, row_id task)
{
    const struct profile *profile = labeller->profile;
    row_id kernel = profile->task->kernel[task];
    if (kernel == NO_ROW)
        return intern(profile, UNDESCRIBED);
    string_id *type =
        key_map_at(&labeller->types, key_of_pair(profile->kernel->type[kernel], profile->kernel->name[kernel]));
    if (*type == KEY_ABSENT)
        *type = type_or_name(profile, kernel);
    return *type;
}

string_id *label_modules(const struct profile *profile)
{
    const struct module_table *modules = profile->module;
    struct module_place *places = place_modules(profile);
    string_id *labels = ALLOCATE(profile->memory, string_id, modules->count);
    string_id *paths = ALLOCATE(profile->memory, string_id, modules->count); /* without wrappers */
    uint32_t *depths = ALLOCATE(profile->memory, uint32_t, modules->count);
    for (row_id module = 0; module < modules->count; module++) {
        row_id parent = modules->parent[module];
        string_id above = parent == NO_ROW ? NO_STRING : paths[parent];
        bool is_inside = parent != NO_ROW && places[parent].layer != NO_ROW;
        const char *type = text_of(profile, modules->type[module]);
        const char *own = places[module].layer == NO_ROW ? text_of(profile, modules->name[module]) : type;
        if (is_inside && places[module].twins > 1)
            own = text_of(profile, strings_printf(profile->strings, "%s#%u", type, places[module].ordinal));
        depths[module] = parent == NO_ROW ? 0 : depths[parent] + 1;
        labels[module] =
            depths[module] >= DEEPEST_MODULE
                ? above
                : strings_printf(profile->strings, "%s%s%s", text_of(profile, above), above ? "/" : "", own);
        paths[module] = is_wrapper_module(type) ? above : labels[module];
    }
    memory_free(profile->memory, depths);
    memory_free(profile->memory, paths);
    memory_free(profile->memory, places);
    return labels;
}
