/* The answer of `npuanalyse path`, made from its JSON. */
#ifndef EXPORT_TERMINAL_PATH_TEXT_H
#define EXPORT_TERMINAL_PATH_TEXT_H

#include "analyse/base/memory.h"

#include <jansson.h>
#include <stdio.h>

/* Of one job. */
void print_path(struct memory *memory, FILE *out, const json_t *answer);

#endif
