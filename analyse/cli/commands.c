#include "analyse/cli/commands.h"

#define COMMAND(name, function, usage, purpose) {name, function, usage, purpose},
const struct command COMMANDS[] = {
#include "analyse/cli/commands.def"
    {0}};
