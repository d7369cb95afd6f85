/*
 * npucollect --check: captures a moment with each source in turn, has npuanalyse read it, and prints a line for each on
 * stdout, with no host name or path in it. The captures are removed, unless -o names a folder for them.
 */
#ifndef COLLECT_SUPERVISOR_CHECK_H
#define COLLECT_SUPERVISOR_CHECK_H

#include "collect/supervisor/job.h"

/* Returns 0 only if every source that is installed works. The options' command, if any, names the Python to use. */
int check_host(struct options *options, struct job *job);

#endif
