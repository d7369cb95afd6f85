/* What is said around the findings: the verdict, the data that it rests on, its limits, and what was ruled out. */
#ifndef FINDINGS_VERDICT_H
#define FINDINGS_VERDICT_H

#include "analyse/model/findings.h"

/* Takes sorted and worded findings. Also chooses the ranks that are shown. */
void write_verdict(struct diagnosis *diagnosis);

#endif
