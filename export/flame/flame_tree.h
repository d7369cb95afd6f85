/* Folded stacks merged into a tree and laid out side by side. The owner calls flame_tree_free. */
#ifndef EXPORT_FLAME_FLAME_TREE_H
#define EXPORT_FLAME_FLAME_TREE_H

#include "analyse/base/byte_map.h"
#include "export/flame/flamegraph.h"

struct flame_frame {
    const char *name;
    uint32_t name_length;
    uint32_t caller; /* meaningful only while the tree is built */
    uint32_t depth;
    uint64_t start; /* the weight of everything to its left */
    uint64_t weight;
};

struct flame_tree {
    struct memory *memory;
    struct byte_map names;
    struct flame_frame *frames; /* the root first, then depth first with callees in order of name */
    size_t count;
    uint32_t deepest;
};

/* Keeps the frames that hold at least 1 / `resolution` of the total weight and lie at most `depth_limit` deep. */
struct flame_tree flame_tree_build(struct memory *memory, const struct flamegraph *graph, uint32_t resolution,
                                   uint32_t depth_limit);
void flame_tree_free(struct flame_tree *tree);

#endif
