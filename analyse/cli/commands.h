/* The verbs of npuanalyse. Each takes the words behind its name, and returns the exit status. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "analyse/base/memory.h"

typedef int command_function(struct memory *memory, int count, char *const *words);

struct command {
    const char *name; /* NULL ends the list */
    command_function *run;
    const char *usage, *purpose; /* for --help */
};

extern const struct command COMMANDS[];

/* The first runs when no verb is given. */
command_function run_analyse, run_trace, run_flame, run_diff;

#endif
