/* Reads one table of a small TOML file. The rest is only stepped over, so it may hold whatever TOML allows. */
#ifndef BASE_TOML_H
#define BASE_TOML_H

#include "analyse/base/error.h"
#include "analyse/base/memory.h"

#include <jansson.h>

/*
 * `text` is valid UTF-8. Gives the keys of the top-level table `name`, however it is written, as a JSON object that the
 * caller owns. What is no string, decimal number, boolean or array is null. After a failure it is NULL, with the line
 * and the cause.
 */
json_t *toml_read_table(struct memory *memory, const char *text, const char *name, struct error *error);

#endif
