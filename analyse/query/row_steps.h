/* The steps of the host's records, by number. */
#ifndef QUERY_ROW_STEPS_H
#define QUERY_ROW_STEPS_H

#include "analyse/model/profile.h"

/* Gives NO_INTEGER outside the steps. `numbers` may be `times`. Reads step. */
void number_host_steps(const struct profile *profile, const int64_t *times, size_t count, int64_t *numbers);

#endif
