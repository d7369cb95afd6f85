#include "analyse/cli/commands.h"

const struct command COMMANDS[] = {
    {"trace", run_trace, "trace DIR -o FILE.json[.gz]", "one trace of the chosen ranks and steps, for Perfetto"},
    {"flame", run_flame, "flame INPUT [-o FILE.svg]", "flame graph and hot functions of perf samples"},
    {"diff", run_diff, "diff BASE NEW [options]", "what changed in the steps between two runs"},
    {0}};
