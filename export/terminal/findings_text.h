/* The part of the terminal summary that says why the step is slow, from the members that answer.h sets. */
#ifndef EXPORT_TERMINAL_FINDINGS_TEXT_H
#define EXPORT_TERMINAL_FINDINGS_TEXT_H

#include "analyse/base/memory.h"

#include <jansson.h>
#include <stdio.h>

/* One job in full; of several, only the verdicts. Returns whether there was anything to print. */
bool print_answers(struct memory *memory, FILE *out, const json_t *summary);

/* Escapes, and breaks lines at spaces. */
void print_wrapped(struct memory *memory, FILE *out, const char *lead, const char *text);
/* The same, with another indent for the further lines. */
void print_indented(struct memory *memory, FILE *out, const char *lead, const char *indent, const char *text);

/* Ends a row of a table with a name, escaped and cut to fit. */
void print_name(struct memory *memory, FILE *out, const char *name);

#endif
