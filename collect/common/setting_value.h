/* Reads one setting's value. Numbers and switches may be given as text, as they are on the command line. */
#ifndef COLLECT_COMMON_SETTING_VALUE_H
#define COLLECT_COMMON_SETTING_VALUE_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "collect/common/message.h"

/* A list of these ends with a NULL name. Names match in any case. */
struct choice {
    const char *name;
    int64_t value;
};

bool value_number(const json_t *value, double least, double most, double *number, struct failure *failure);
bool value_integer(const json_t *value, double least, double most, int64_t *integer, struct failure *failure);
bool value_switch(const json_t *value, bool *on, struct failure *failure);
bool value_text(const json_t *value, char *text, size_t size, struct failure *failure);

/* Bytes, with an optional K, M, G or T. */
bool value_size(const json_t *value, int64_t *size, struct failure *failure);

bool value_choice(const json_t *value, const struct choice *choices, int64_t *chosen, struct failure *failure);

/* Choices separated by commas, or-ed together. */
bool value_choices(const json_t *value, const struct choice *choices, int64_t *chosen, struct failure *failure);

/* The first name of `value`, or NULL. */
const char *choice_name(const struct choice *choices, int64_t value);

/* Steps through the items of a list, trimmed and with empty ones left out. False at the end. */
bool list_next(const char **list, char separator, const char **item, size_t *length);

/* A decimal number at the start of `text` in any locale. Returns the rest, or NULL. */
const char *parse_decimal(const char *text, double *number);

#endif
