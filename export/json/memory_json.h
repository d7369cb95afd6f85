/* The answer of `npuanalyse memory`. */
#ifndef EXPORT_JSON_MEMORY_JSON_H
#define EXPORT_JSON_MEMORY_JSON_H

#include "analyse/model/profile.h"

#include <jansson.h>

#define LISTED_MEMORY_TABLES "memory_peak peak_holder peak_share memory_slice memory_search memory_leak"

/* Appends an entry for each device of a capture, the fullest first. `capture` is its index in "captures". */
void list_memory(const struct profile *profile, size_t capture, json_t *ranks);
/* A row of memory_leak. */
json_t *describe_leak(const struct profile *profile, row_id leak);

#endif
