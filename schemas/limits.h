/* Bounds on what a capture may hold. Each lies far above real use; docs/troubleshooting.md lists them. */
#ifndef SCHEMAS_LIMITS_H
#define SCHEMAS_LIMITS_H

#define LIMIT(name, value, unit, subject, beyond) name = (value),
enum {
#include "schemas/limits.def"
};
#undef LIMIT

#endif
