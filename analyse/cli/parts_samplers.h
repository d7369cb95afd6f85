/* The functions and views that passes_samplers.def and outputs_samplers.def name. */
#ifndef CLI_PARTS_SAMPLERS_H
#define CLI_PARTS_SAMPLERS_H

#include "analyse/decode/expansion.h"
#include "analyse/decode/samplers.h"
#include "analyse/link/expansions.h"
#include "analyse/report/samplers.h"
#include "export/communication.h"
#include "schemas/views_samplers.h"

#endif
