/* What a reader must know before any figure: damage, filters, and the steps that the means leave out. */
#ifndef FINDINGS_CAUTIONS_H
#define FINDINGS_CAUTIONS_H

#include "analyse/model/findings.h"

/* Adds to the cautions and limits, and returns what the verdict begins with. */
const char *state_cautions(struct diagnosis *diagnosis);

#endif
