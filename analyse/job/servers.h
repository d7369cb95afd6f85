/* A server's own records are no rank. They go with the job of its workers, and are a job only where those are missing.
 */
#ifndef JOB_SERVERS_H
#define JOB_SERVERS_H

#include "analyse/model/job.h"

/* Moves the servers with a worker among the captures to the end, and returns the number of the other captures. */
size_t set_servers_apart(struct memory *memory, struct job_rank *captures, size_t count);
/* Gives each of those to the first job that has a worker of it. Also sets `server` in a job that is one. */
void attach_servers(struct jobs *jobs, const struct job_rank *servers, size_t count);

#endif
