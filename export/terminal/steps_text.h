/* The answer of `npuanalyse steps`, made from the object that --json prints. */
#ifndef EXPORT_TERMINAL_STEPS_TEXT_H
#define EXPORT_TERMINAL_STEPS_TEXT_H

#include <jansson.h>
#include <stdio.h>

/* The classes of each rank, and the steps and layers of the first that has any. */
void print_steps(FILE *out, const json_t *answer);

#endif
