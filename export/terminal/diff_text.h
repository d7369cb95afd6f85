/* The result of npuanalyse diff for a terminal, made from what --json prints. */
#ifndef EXPORT_TERMINAL_DIFF_TEXT_H
#define EXPORT_TERMINAL_DIFF_TEXT_H

#include "analyse/base/memory.h"

#include <jansson.h>
#include <stdio.h>

/* Each list shows its `most` largest changes beyond noise, and the others as one sum. */
void print_diff(struct memory *memory, FILE *out, const json_t *result, size_t most);

#endif
