/* The diagnoses as --json gives them. docs/findings.md lists the members. */
#ifndef EXPORT_ANSWER_H
#define EXPORT_ANSWER_H

#include "analyse/model/diagnosis.h"

/* Sets "steps", "findings" and "answers" in the run's summary. */
void add_answers(struct memory *memory, json_t *summary, const struct diagnosis *diagnoses, size_t count);

#endif
