/* What the answer says of an input of the vendor's text: what it cannot show, and which file would. */
#ifndef FINDINGS_INPUT_GAPS_H
#define FINDINGS_INPUT_GAPS_H

#include "analyse/model/findings.h"

/* Adds to the limits. */
void state_input_gaps(struct diagnosis *diagnosis);
/* For an account whose steps are not divided into parts. */
const char *verdict_without_parts(const struct diagnosis *diagnosis, const struct rank_means *rank);

#endif
