/* Small conveniences over jansson. Every getter takes NULL, and an object that lacks the key. */
#ifndef BASE_JSON_H
#define BASE_JSON_H

#include "analyse/base/memory.h"

#include <jansson.h>

/* Older ones keep no order of members, and refuse json_pack's optional values only when the program runs. */
#if JANSSON_VERSION_HEX < 0x020b00
#error "npuprof needs jansson 2.11 or later"
#endif

/* Points into the object; "" unless the member is a string. */
const char *json_text_at(const json_t *object, const char *key);
/* The vendor stores many numbers as strings; both forms are read. */
int64_t json_integer_at(const json_t *object, const char *key, int64_t otherwise);
double json_real_at(const json_t *object, const char *key, double otherwise);
/* A new string from any bytes, such as a path: what is not UTF-8 is replaced. */
json_t *json_of_bytes(struct memory *memory, const char *bytes);
/* Moves the members of `more` into the object, and takes the reference. jansson has this only from 2.13. */
void json_absorb(json_t *object, json_t *more);

#endif
