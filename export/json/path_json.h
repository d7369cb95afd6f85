/* A job's critical path as `npuanalyse path --json` gives it. docs/path.md has the keys. */
#ifndef EXPORT_JSON_PATH_JSON_H
#define EXPORT_JSON_PATH_JSON_H

#include "analyse/model/path.h"

/* `changed` is the path of a prediction, or NULL. The caller owns the result. */
json_t *describe_path(const struct job *job, const struct critical_path *path, const struct critical_path *changed);

#endif
