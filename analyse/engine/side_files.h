/* Carries profiler_info*.json and profiler_metadata.json along to -o, where the vendor's tools look for them. */
#ifndef ENGINE_SIDE_FILES_H
#define ENGINE_SIDE_FILES_H

#include "analyse/engine/write_findings.h"

/* Touches nothing where they are there already, or without -o. One that is not JSON is damage, and stays behind. */
bool carry_side_files(const struct conclusion *conclusion, const struct capture_location *location,
                      struct error *error);

#endif
