/* What a run tells its user, made from the same summary that --json prints. Names are escaped for a terminal. */
#ifndef EXPORT_TERMINAL_TERMINAL_H
#define EXPORT_TERMINAL_TERMINAL_H

#include "analyse/base/memory.h"

#include <jansson.h>
#include <stdio.h>

/* Why the step is slow, the top kernels, what was read, and where the outputs are. */
void print_summary(struct memory *memory, FILE *out, const json_t *summary);
/* Each failure, and each kind of damage once with its count. */
void print_warnings(struct memory *memory, FILE *out, const json_t *summary);
/* One line that begins with the program's name. */
void print_message(struct memory *memory, FILE *out, const char *text);

#endif
