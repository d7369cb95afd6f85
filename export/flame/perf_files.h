/* The files made from perf's stacks. Without stacks, none is created. */
#ifndef EXPORT_FLAME_PERF_FILES_H
#define EXPORT_FLAME_PERF_FILES_H

#include "analyse/model/profile.h"
#include "export/core/sink.h"

/* These read perf_stack. */
bool write_perf_flamegraph(const struct profile *profile, struct sink *sink, struct error *error);
bool write_perf_folded(const struct profile *profile, struct sink *sink, struct error *error);
/* This reads hot_function and hot_stack too. */
bool write_call_stacks(const struct profile *profile, struct sink *sink, struct error *error);

#endif
