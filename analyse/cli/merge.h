/* Writes a job's cluster results from its summaries, unless those that are there were made from the same ones. */
#ifndef CLI_MERGE_H
#define CLI_MERGE_H

#include "analyse/cli/conclude.h"

/* After a failure, files are whole or absent. */
bool merge_job(const struct conclusion *conclusion, const struct job *job, struct error *error);

#endif
