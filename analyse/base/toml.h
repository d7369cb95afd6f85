/* Reads small TOML files: tables, dotted keys, strings, numbers, booleans, arrays and inline tables. */
#ifndef BASE_TOML_H
#define BASE_TOML_H

#include "analyse/base/error.h"
#include "analyse/base/memory.h"

#include <jansson.h>

/* The document as a JSON object that the caller owns, in which dates are strings. NULL with the line and the cause. */
json_t *toml_parse(struct memory *memory, const char *text, struct error *error);

#endif
