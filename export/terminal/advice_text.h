/* The terminal text of npuanalyse advice. */
#ifndef EXPORT_TERMINAL_ADVICE_TEXT_H
#define EXPORT_TERMINAL_ADVICE_TEXT_H

#include "analyse/base/memory.h"

#include <jansson.h>
#include <stdio.h>

/* Shows each rule once, for the rank that it costs most. `checks` has the rules in order, for one device after another.
 */
void print_checks(struct memory *memory, FILE *out, const json_t *checks);

#endif
