/* The answer of the verb kernels, account by account. */
#ifndef EXPORT_JSON_KERNELS_JSON_H
#define EXPORT_JSON_KERNELS_JSON_H

#include "analyse/model/profile.h"

/*
 * Adds one entry to `devices`, and to `rows` one for each of `uses`, which names it by its index. Takes the view of one
 * account, and reads account, step_account, roof, utilisation and task_origin.
 */
void list_kernels(const struct profile *view, const struct kernel_use_table *uses, size_t capture, json_t *devices,
                  json_t *rows);

/* Sets the members roofs and utilisation, from those tables of one account. */
void add_chip_use(json_t *object, const struct profile *view);

#endif
