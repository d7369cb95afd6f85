/* The answer of the verb kernels on a terminal: the table of the device with the most kernel time. */
#ifndef EXPORT_TERMINAL_KERNELS_TEXT_H
#define EXPORT_TERMINAL_KERNELS_TEXT_H

#include "analyse/base/memory.h"

#include <jansson.h>
#include <stdio.h>

/* One row sums those beyond `most_rows`. */
void print_kernel_table(struct memory *memory, FILE *out, const json_t *answer, size_t most_rows);

#endif
