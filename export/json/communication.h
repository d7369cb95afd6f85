/* The communication files in msprof's form: by collective, with no steps and one total. */
#ifndef EXPORT_JSON_COMMUNICATION_H
#define EXPORT_JSON_COMMUNICATION_H

#include "export/core/functions.h"

output_function write_flat_communication, write_flat_communication_matrix;

#endif
