/* The verbs of npuanalyse, from commands.def. Each takes the words from its name on, and returns the exit status. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "analyse/cli/exit_status.h"

typedef int command_function(struct memory *memory, int count, char *const *words);

struct command {
    const char *name; /* NULL ends the list */
    command_function *run;
    const char *usage, *purpose; /* for --help */
};

extern const struct command COMMANDS[];

/* Runs when no verb is given. */
command_function run_analyse;

#define COMMAND(name, operands, purpose) command_function run_##name;
#include "analyse/cli/commands.def"
#undef COMMAND

#endif
