#include "analyse/cli/commands.h"

const struct command COMMANDS[] = {
#define COMMAND(name, operands, purpose) {#name, run_##name, #name " " operands, purpose},
#include "analyse/cli/commands.def"
#undef COMMAND
    {0}};
