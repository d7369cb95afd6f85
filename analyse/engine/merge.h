/* Writes a job's cluster results from its summaries, unless those that are there were made from the same ones. */
#ifndef ENGINE_MERGE_H
#define ENGINE_MERGE_H

#include "analyse/engine/write_findings.h"

/* After a failure, files are whole or absent. */
bool merge_job(const struct conclusion *conclusion, const struct diagnosis *diagnosis, struct error *error);

#endif
