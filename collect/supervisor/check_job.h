/* The job that --check captures where there is no torch_npu: it sets device 0 and allocates on it, through ACL alone.
 */
#ifndef COLLECT_SUPERVISOR_CHECK_JOB_H
#define COLLECT_SUPERVISOR_CHECK_JOB_H

#include <stdbool.h>

/* npucollect becomes that job when this is its only argument. */
#define CHECK_JOB_ARGUMENT "--check-job"

bool check_job_is_asked_for(int argc, char **argv);

/* Returns an exit status. */
int check_job_run(void);

#endif
