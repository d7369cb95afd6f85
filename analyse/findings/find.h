/* Makes findings from the digests of a job's ranks. docs/findings.md has the rules and their thresholds. */
#ifndef FINDINGS_FIND_H
#define FINDINGS_FIND_H

#include "analyse/model/findings.h"

struct diagnosis diagnose(const struct job *job);

#endif
