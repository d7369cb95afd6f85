/* The options of the main command, and its help. */
#ifndef CLI_ANALYSE_OPTIONS_H
#define CLI_ANALYSE_OPTIONS_H

#include "analyse/engine/run_options.h"

#include <stdio.h>

struct analyse_options {
    struct run_options run; /* not to be used with `help` or `version` */
    bool json, quiet, help, version;
};

/* A failure is wrong usage. */
bool parse_analyse_options(struct memory *memory, int count, char *const *words, struct analyse_options *options,
                           struct error *error);
void print_help(FILE *out);

#endif
