/* All passes and all outputs, from passes.def and outputs.def. */
#ifndef ENGINE_CATALOGUE_H
#define ENGINE_CATALOGUE_H

#include "analyse/capture/capture.h"
#include "export/core/output.h"

/* The lists of names are parted by spaces. Exactly one of the functions is set. */
struct pass {
    const char *name;
    struct condition only;
    const char *raw_kinds, *reads, *writes;
    void (*decode)(const struct capture *capture, struct profile *profile);
    void (*derive)(struct profile *profile);
};

extern const struct pass PASSES[];
extern const size_t PASS_COUNT;
extern const struct output OUTPUTS[];
extern const size_t OUTPUT_COUNT;

/* Whether a list of names holds one, with `separator` between them. */
bool list_holds(const char *list, char separator, const char *name);

#endif
