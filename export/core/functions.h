/* The outputs that are no plain view, for FUNCTION_WRITER. schemas/outputs.def says which tables each one reads. */
#ifndef EXPORT_CORE_FUNCTIONS_H
#define EXPORT_CORE_FUNCTIONS_H

#include "export/core/output.h"

typedef bool output_function(const struct profile *profile, struct sink *sink, struct error *error);

output_function write_communication, write_communication_matrix, write_metadata, write_step_trace;
output_function write_host_stacks, write_device_stacks, write_host_flame_graph, write_device_flame_graph;

#endif
