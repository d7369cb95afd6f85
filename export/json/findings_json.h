/* The diagnoses as --json gives them. docs/findings.md lists the members. */
#ifndef EXPORT_JSON_FINDINGS_JSON_H
#define EXPORT_JSON_FINDINGS_JSON_H

#include "analyse/model/findings.h"

/* Sets "steps", "findings" and "answers" in the run's summary. */
void add_answers(struct memory *memory, json_t *summary, const struct diagnosis *diagnoses, size_t count);

#endif
