/* What npuanalyse knows about a capture as a whole. */
#ifndef EXPORT_JSON_METADATA_H
#define EXPORT_JSON_METADATA_H

#include "analyse/model/profile.h"

/* A new object: versions, chip, rank, clocks, and how complete the data is. Call it after the last pass. */
json_t *describe_capture(const struct profile *profile);

#endif
