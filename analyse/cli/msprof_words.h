/* Reads msprof's offline command line, `--export=on --output=DIR`, as ours. */
#ifndef CLI_MSPROF_WORDS_H
#define CLI_MSPROF_WORDS_H

#include "analyse/cli/commands.h"

/* Whether one of msprof's actions is switched on. None of our own command lines looks like that. */
bool are_msprof_words(int count, char *const *words);

/* Says what the words are in our spelling and runs that. An option that we cannot honour is a usage error. */
command_function run_msprof_words;

#endif
