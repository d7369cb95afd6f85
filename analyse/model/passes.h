/* Declares every pass of schemas/passes.def, which says what each one reads and writes. */
#ifndef MODEL_PASSES_H
#define MODEL_PASSES_H

#include "analyse/model/profile.h"

struct capture;

#define DECODE(function, ...) void function(const struct capture *capture, struct profile *profile);
#define DERIVE(function, ...) void function(struct profile *profile);
#include "schemas/passes.def"
#undef DECODE
#undef DERIVE

#endif
