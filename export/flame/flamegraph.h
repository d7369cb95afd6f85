/*
 * A flame graph as one self-contained SVG file, with hover text, click to zoom, and search.
 *
 * Frame names may hold any bytes. A frame's colour depends on its name alone, and the output does not depend on the
 * order of the stacks. Frames too narrow to see are left out; their weight stays in their callers.
 */
#ifndef EXPORT_FLAME_FLAMEGRAPH_H
#define EXPORT_FLAME_FLAMEGRAPH_H

#include "analyse/base/buffer.h"

/* Frames below this part of the whole are too narrow: a tenth of a pixel on a wide screen. */
#define FLAME_RESOLUTION 20000

struct flame_stack {
    const char *frames; /* outermost first, joined by ';'; needs no terminator */
    size_t length;
    uint64_t weight;
    size_t caller; /* 0, or the number from 1 of an earlier stack to which `frames` adds one frame, ';' and all */
};

struct flamegraph {
    const char *title;
    const char *unit;                 /* of the weights, such as "us" or "samples" */
    const struct flame_stack *stacks; /* equal stacks add up */
    size_t stack_count;
    unsigned decimals; /* that many of a weight's digits are a fraction */
};

/* Appends a weight exactly, without zeros at the end of its fraction. */
void flame_add_weight(struct buffer *out, uint64_t weight, unsigned decimals);

typedef bool flame_write_fn(void *context, const char *bytes, size_t length);

/* Returns false if `write` did, and does not call it again after that. */
bool flamegraph_write(struct memory *memory, const struct flamegraph *graph, flame_write_fn *write, void *context);

#endif
