/*
 * Builds the tree of the model's modules, and puts each operator into it.
 *
 * The Python tracer records the call of a module as a frame, such as "nn.Module: Linear_3", so those frames nest as the
 * modules call each other, and an operator belongs to the innermost one of its thread that holds it. With Net_0 at
 * 0-100 and Linear_3 at 10-40, an operator at 20-30 is Linear_3's and one at 50-60 Net_0's. A module that two others
 * call has a node below each. Outside such frames, an operator's own list of modules counts, which TorchScript records.
 */
#include "analyse/base/text_stream.h"
#include "analyse/model/nesting.h"
#include "analyse/model/passes.h"
#include "analyse/model/sort.h"

#define MODULE_PREFIX "nn.Module: "

struct module_tree {
    struct profile *profile;
    struct key_map nodes; /* by parent and name */
};

/* Linear_3 and TorchScript's fc(Linear) are both a Linear. */
static string_id type_of(const struct profile *profile, const char *name)
{
    const char *open = strchr(name, '('), *close = open ? strchr(open, ')') : NULL, *number = strrchr(name, '_');
    if (close)
        return strings_add(profile->strings, open + 1, (size_t)(close - open - 1));
    bool is_numbered = number && number[1] && !number[1 + strspn(number + 1, "0123456789")];
    return strings_add(profile->strings, name, is_numbered ? (size_t)(number - name) : strlen(name));
}

static row_id module_below(struct module_tree *tree, row_id parent, string_id name)
{
    const struct profile *profile = tree->profile;
    row_id *node = key_map_at(&tree->nodes, key_of_pair(parent, name));
    if (*node == NO_ROW)
        *node =
            module_add(profile->module, (struct module_row){parent, name, type_of(profile, text_of(profile, name))});
    return *node;
}

/* Sets the name of each frame's module, or NO_STRING, and lists those that have one: by start, the caller first. */
static size_t list_module_frames(const struct profile *profile, string_id *names, row_id *order)
{
    const struct frame_table *frames = profile->frame;
    struct key_map known = {.memory = profile->memory};
    size_t count = 0;
    for (row_id frame = frames->count; frame--;) {
        string_id *name = key_map_at(&known, frames->name[frame]);
        if (*name == KEY_ABSENT) {
            const char *text = text_of(profile, frames->name[frame]);
            *name = starts_with(text, MODULE_PREFIX) ? intern(profile, text + strlen(MODULE_PREFIX)) : NO_STRING;
        }
        names[frame] = *name;
        if (*name != NO_STRING)
            order[count++] = frame;
    }
    sort_rows_by_integer(profile->memory, order, count, frames->start);
    key_map_free(&known);
    return count;
}

static void assign_by_frames(struct module_tree *tree)
{
    const struct profile *profile = tree->profile;
    const struct frame_table *frames = profile->frame;
    const struct op_table *ops = profile->op;
    struct memory *memory = profile->memory;
    string_id *names = ALLOCATE(memory, string_id, frames->count);
    row_id *order = no_rows(memory, frames->count), *callers = no_rows(memory, frames->count);
    row_id *modules = no_rows(memory, frames->count);
    struct spans spans = {frames->start, frames->end, frames->thread, order, list_module_frames(profile, names, order)};
    nest_spans(memory, &spans, callers);
    for (size_t i = 0; i < spans.count; i++) {
        row_id frame = order[i], caller = callers[frame];
        modules[frame] = module_below(tree, caller == NO_ROW ? NO_ROW : modules[caller], names[frame]);
    }
    struct span_cursor cursor = span_cursor_for(memory, spans, callers);
    for (row_id op = 0; op < ops->count; op++) {
        row_id frame = span_cursor_find(&cursor, ops->thread[op], ops->start[op], ops->start[op] + 1);
        profile->op_module->module[op] = frame == NO_ROW ? NO_ROW : modules[frame];
    }
    span_cursor_free(&cursor);
    memory_free(memory, names);
    memory_free(memory, order);
    memory_free(memory, callers);
    memory_free(memory, modules);
}

/* Takes modules parted by semicolons, the outermost first. TorchScript puts the method behind each. */
static row_id add_hierarchy(struct module_tree *tree, const char *text)
{
    row_id module = NO_ROW;
    for (size_t length; *text; text += length + (text[length] == ';')) {
        length = strcspn(text, ";");
        struct text_span name = span_trimmed((struct text_span){text, text + length});
        const char *method = span_find(name, "::");
        name.end = method ? method : name.end;
        if (span_length(name))
            module = module_below(tree, module, strings_add(tree->profile->strings, name.at, span_length(name)));
    }
    return module;
}

static void assign_by_hierarchies(struct module_tree *tree)
{
    const struct profile *profile = tree->profile;
    const struct op_table *ops = profile->op;
    struct key_map known = {.memory = profile->memory};
    for (row_id op = 0; op < ops->count; op++) {
        if (profile->op_module->module[op] != NO_ROW || ops->modules[op] == NO_STRING)
            continue;
        row_id *module = key_map_at(&known, ops->modules[op]);
        if (*module == NO_ROW)
            *module = add_hierarchy(tree, text_of(profile, ops->modules[op]));
        profile->op_module->module[op] = *module;
    }
    key_map_free(&known);
}

void link_modules(struct profile *profile)
{
    struct module_tree tree = {profile, {.memory = profile->memory}};
    table_resize(&profile->op_module->any, profile->op->count);
    assign_by_frames(&tree);
    assign_by_hierarchies(&tree);
    key_map_free(&tree.nodes);
}
