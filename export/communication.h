/* The communication files in msprof's form: by collective, with no steps and one total. */
#ifndef EXPORT_COMMUNICATION_H
#define EXPORT_COMMUNICATION_H

#include "export/functions.h"

output_function write_flat_communication, write_flat_communication_matrix;

#endif
