/* Ties the tasks that the AI CPU issued to the kernels that issued them. */
#ifndef LINK_EXPANSIONS_H
#define LINK_EXPANSIONS_H

#include "analyse/link/link.h"

linker link_expansions;

#endif
