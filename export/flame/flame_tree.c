/*
 * Each stack is walked from the root, and a frame is found or made for each name under its caller. Its weight goes to
 * the frame where it ends; one sweep from the youngest frame to the oldest then adds each to its caller. Callees lie
 * side by side in the order of their names, from their caller's start. Frames too narrow to see are dropped.
 *
 * The stacks "main;read 3", "main;draw 5" and "main 2" give, in the order in which they are drawn:
 *
 *     frame  depth  start  weight
 *     all        0      0      10
 *     main       1      0      10
 *     draw       2      0       5
 *     read       2      5       3
 */
#include "export/flame/flame_tree.h"

#include <stdlib.h>

struct builder {
    struct flame_tree tree;
    size_t capacity;
    uint64_t total;
    struct key_map callees; /* by caller and name */
};

static uint32_t add_frame(struct builder *builder, struct flame_frame frame)
{
    struct flame_tree *tree = &builder->tree;
    if (tree->count >= KEY_ABSENT)
        memory_exhausted(tree->memory, "too many frames for a flame graph");
    tree->frames = memory_grow(tree->memory, tree->frames, &builder->capacity, tree->count + 1, sizeof frame);
    tree->frames[tree->count] = frame;
    return (uint32_t)tree->count++;
}

static uint32_t callee_named(struct builder *builder, uint32_t caller, const char *text, size_t length)
{
    struct flame_tree *tree = &builder->tree;
    struct byte_entry *name = byte_map_at(&tree->names, text, length);
    if (name->value == KEY_ABSENT)
        name->value = (uint32_t)tree->names.count;
    uint32_t *callee = key_map_at(&builder->callees, key_of_pair(caller, name->value));
    if (*callee == KEY_ABSENT)
        *callee = add_frame(builder, (struct flame_frame){.name = name->key,
                                                          .name_length = name->length,
                                                          .caller = caller,
                                                          .depth = tree->frames[caller].depth + 1});
    return *callee;
}

/* Returns the frame in which the stack ends, and gives the weight to that frame alone. */
static uint32_t add_stack(struct builder *builder, const struct flame_stack *stack, uint32_t frame,
                          uint32_t depth_limit)
{
    for (size_t at = 0; at < stack->length && builder->tree.frames[frame].depth < depth_limit;) {
        const char *name = stack->frames + at,
                   *separator = stack->caller ? NULL : memchr(name, ';', stack->length - at);
        size_t length = separator ? (size_t)(separator - name) : stack->length - at;
        frame = callee_named(builder, frame, name, length);
        at += length + 1;
    }
    uint64_t weight = MIN(stack->weight, UINT64_MAX - builder->total);
    builder->total += weight;
    builder->tree.frames[frame].weight += weight;
    return frame;
}

static void add_stacks(struct builder *builder, const struct flamegraph *graph, uint32_t depth_limit)
{
    struct flame_tree *tree = &builder->tree;
    uint32_t *ends = ALLOCATE(tree->memory, uint32_t, graph->stack_count + 1);
    for (size_t i = 0; i < graph->stack_count; i++)
        ends[i + 1] = add_stack(builder, &graph->stacks[i], ends[graph->stacks[i].caller], depth_limit);
    memory_free(tree->memory, ends);
    for (size_t frame = tree->count; --frame;)
        tree->frames[tree->frames[frame].caller].weight += tree->frames[frame].weight;
}

static int by_caller_and_name(const void *a, const void *b)
{
    const struct flame_frame *left = *(struct flame_frame *const *)a, *right = *(struct flame_frame *const *)b;
    if (left->caller != right->caller)
        return left->caller < right->caller ? -1 : 1;
    int order = memcmp(left->name, right->name, MIN(left->name_length, right->name_length));
    return order ? order : (left->name_length > right->name_length) - (left->name_length < right->name_length);
}

static int by_start_and_depth(const void *a, const void *b)
{
    const struct flame_frame *left = a, *right = b;
    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;
    return (left->depth > right->depth) - (left->depth < right->depth);
}

static bool is_visible(const struct flame_tree *tree, const struct flame_frame *frame, uint32_t resolution)
{
    return frame->weight && (uint128_t)frame->weight * resolution >= tree->frames[0].weight;
}

/* A caller is always older than its callees, so it has its place by the time they get theirs. */
static void lay_out(struct flame_tree *tree, uint32_t resolution)
{
    struct flame_frame **order = ALLOCATE(tree->memory, struct flame_frame *, tree->count);
    size_t count = 0;
    for (size_t i = 1; i < tree->count; i++)
        if (is_visible(tree, &tree->frames[i], resolution))
            order[count++] = &tree->frames[i];
    qsort(order, count, sizeof *order, by_caller_and_name);
    for (size_t i = 0; i < count; i++) {
        bool first = !i || order[i - 1]->caller != order[i]->caller;
        order[i]->start = first ? tree->frames[order[i]->caller].start : order[i - 1]->start + order[i - 1]->weight;
        tree->deepest = MAX(tree->deepest, order[i]->depth);
    }
    memory_free(tree->memory, order);

    count = 1;
    for (size_t i = 1; i < tree->count; i++)
        if (is_visible(tree, &tree->frames[i], resolution))
            tree->frames[count++] = tree->frames[i];
    tree->count = count;
    qsort(tree->frames, count, sizeof *tree->frames, by_start_and_depth);
}

struct flame_tree flame_tree_build(struct memory *memory, const struct flamegraph *graph, uint32_t resolution,
                                   uint32_t depth_limit)
{
    struct builder builder = {.tree = {.memory = memory, .names = byte_map_empty(memory)},
                              .callees = {.memory = memory}};
    add_frame(&builder, (struct flame_frame){.name = "all", .name_length = 3});
    add_stacks(&builder, graph, depth_limit);
    key_map_free(&builder.callees);
    lay_out(&builder.tree, resolution);
    return builder.tree;
}

void flame_tree_free(struct flame_tree *tree)
{
    byte_map_free(&tree->names);
    memory_free(tree->memory, tree->frames);
}
