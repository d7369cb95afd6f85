/* The finding that memory leaks. It costs a step no time and needs no account, so it is added behind all others. */
#ifndef FINDINGS_LEAKS_H
#define FINDINGS_LEAKS_H

#include "analyse/model/findings.h"

/* Adds one worded finding for the rank that leaks most, whose index in the job is its `detail`; or none. */
void find_leak(struct diagnosis *diagnosis);
/* A sentence for the verdict with a space before it, or an empty text. */
const char *state_leak(const struct diagnosis *diagnosis);
/* Lists the peak among what is fine, unless a rank leaks. */
void rule_out_leaks(struct diagnosis *diagnosis);

#endif
