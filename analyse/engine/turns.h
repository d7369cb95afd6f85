/* Runs from one folder to one place take turns if their --steps or --time differ, as each would undo the other. */
#ifndef ENGINE_TURNS_H
#define ENGINE_TURNS_H

#include "analyse/engine/run_options.h"

/* Waits, and holds the turn until the caller closes the result. Gives -1 where the folder cannot be opened. */
int take_turn(const struct run_options *options);

#endif
