/* Words the answer to an input without captures: what was seen, and what would do. */
#ifndef ENGINE_REFUSAL_H
#define ENGINE_REFUSAL_H

#include "analyse/capture/find.h"

/* `searched` is `path`, or what that was unpacked to. Returns false. */
bool refuse_input(struct memory *memory, const char *path, const char *searched,
                  const struct unclaimed_files *unclaimed, struct error *error);

#endif
