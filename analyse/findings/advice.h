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

/*
 * The finding here that explains a good part of one that only names a symptom, such as the data loader of the device's
 * wait for the host; or NO_ROW. The findings must be in order.
 */
row_id main_cause_of(const struct diagnosis *diagnosis, row_id symptom);
/* Gives each symptom the remedy of its main cause, once both are worded. */
void lend_remedies(const struct diagnosis *diagnosis);

/* What the wait of a lighter stage counts as. */
static inline enum finding_kind symptom_of_imbalance(const struct rank_means *light)
{
    return light->has_peers ? FINDING_PIPELINE_BUBBLE : FINDING_EXPOSED_COMMUNICATION;
}

static inline enum finding_kind kind_of_rule(enum rule_id rule)
{
    return (enum finding_kind)(FINDING_ADVICE + rule);
}

#endif
