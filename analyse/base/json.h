/* Small conveniences over jansson. Every getter takes NULL, and an object that lacks the key. */
#ifndef BASE_JSON_H
#define BASE_JSON_H

#include "analyse/base/memory.h"

#include <jansson.h>

/* Points into the object; "" unless the member is a string. */
const char *json_text_at(const json_t *object, const char *key);
/* The vendor stores many numbers as strings; both forms are read. */
int64_t json_integer_at(const json_t *object, const char *key, int64_t otherwise);
double json_real_at(const json_t *object, const char *key, double otherwise);
/* A new string from any bytes, such as a path: what is not UTF-8 is replaced. */
json_t *json_of_bytes(struct memory *memory, const char *bytes);

#endif
