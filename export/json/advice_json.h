/* What each rule of advice found in a rank, as JSON. docs/advice.md has the members. */
#ifndef EXPORT_JSON_ADVICE_JSON_H
#define EXPORT_JSON_ADVICE_JSON_H

#include "analyse/model/profile.h"

#define LISTED_ADVICE_TABLES "account step_account advice advice_place"

/* Adds an entry for each rule and device. `capture` is the index in the list of captures. */
void list_checks(const struct profile *profile, size_t capture, json_t *checks);

#endif
