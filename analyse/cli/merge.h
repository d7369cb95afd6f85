/* Writes a job's cluster results from its summaries, unless those that are there were made from the same ones. */
#ifndef CLI_MERGE_H
#define CLI_MERGE_H

#include "analyse/cli/settings.h"
#include "analyse/model/job.h"

/* `checksums` are those of the captures' summaries; `folder` takes the report. After a failure, files are whole or
 * absent. */
bool merge_job(const struct settings *settings, const struct job *job, const uint32_t *checksums, const char *folder,
               struct error *error);

#endif
