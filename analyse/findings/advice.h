/* The findings that come from the rules of schemas/advice.def, and from comparing the stages of a pipeline. */
#ifndef FINDINGS_ADVICE_H
#define FINDINGS_ADVICE_H

#include "analyse/model/findings.h"

/* These take nothing away from other findings, and say what they share with them. So they run last. */
void find_advice(struct diagnosis *diagnosis);
void find_unbalanced_stages(struct diagnosis *diagnosis);

/* Each fills title, text and next of a row of its kind. */
void word_advice(const struct diagnosis *diagnosis, row_id row);
void word_unbalanced_stages(const struct diagnosis *diagnosis, row_id row);

/* A sentence on how much of a finding's time is part of something else, behind a space; or nothing. */
const char *name_share(const struct diagnosis *diagnosis, double shared_ms, double ms, const char *whole);

static inline bool is_advice(enum finding_kind kind)
{
    return kind >= FINDING_ADVICE;
}

static inline enum finding_kind kind_of_rule(enum rule_id rule)
{
    return (enum finding_kind)(FINDING_ADVICE + rule);
}

#endif
