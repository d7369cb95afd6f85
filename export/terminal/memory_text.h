/* The answer of `npuanalyse memory`, from the object that --json prints. */
#ifndef EXPORT_TERMINAL_MEMORY_TEXT_H
#define EXPORT_TERMINAL_MEMORY_TEXT_H

#include "analyse/base/memory.h"

#include <jansson.h>
#include <stdio.h>

/* All ranks in a table, and in full the one that leaks most, or else the fullest. */
void print_memory(struct memory *memory, FILE *out, const json_t *answer);

#endif
