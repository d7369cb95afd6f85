/* The end of a run: completes the captures, and says what each source gave, or why it gave nothing. */
#ifndef COLLECT_SUPERVISOR_SUMMARY_H
#define COLLECT_SUPERVISOR_SUMMARY_H

#include "collect/supervisor/host_capture.h"

/* The sources inside the job that were on in any capture of the run. */
struct job_sources {
    bool acl;
    bool mspti;
    bool torch;
};

/* The job and the samplers must have ended. */
void summarise(const struct host_capture *host, struct job_sources announced);

#endif
