/* The whole steps of one capture as JSON. What is not known is null. */
#ifndef EXPORT_JSON_STEPS_JSON_H
#define EXPORT_JSON_STEPS_JSON_H

#include "analyse/model/profile.h"

#define LISTED_STEP_TABLES "step step_bound step_content step_layer"

/* Appends an object for each step, and one for each class of which it has steps. `capture` is its index. */
void list_steps(const struct profile *profile, size_t capture, json_t *steps, json_t *classes);

#endif
