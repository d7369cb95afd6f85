/* Which modules are the layers of the model. */
#ifndef KERNELS_LAYERS_H
#define KERNELS_LAYERS_H

#include "analyse/model/profile.h"

struct module_place {
    row_id layer;            /* the number of the layer that it is or lies in, or NO_ROW */
    uint32_t ordinal, twins; /* among the modules of its class that its caller calls, and how many those are */
};

/* For each module. Reads module. The caller frees them. */
struct module_place *place_modules(const struct profile *profile);

#endif
