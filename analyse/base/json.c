#include "analyse/base/json.h"

#include "analyse/base/escape.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

const char *json_text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

int64_t json_integer_at(const json_t *object, const char *key, int64_t otherwise)
{
    const json_t *member = json_object_get(object, key);
    if (json_is_integer(member))
        return json_integer_value(member);
    const char *text = json_text_at(object, key);
    char *end;
    errno = 0;
    long long value = strtoll(text, &end, 10);
    return end == text || *end || errno ? otherwise : value;
}

double json_real_at(const json_t *object, const char *key, double otherwise)
{
    const json_t *member = json_object_get(object, key);
    if (json_is_number(member))
        return json_number_value(member);
    const char *text = json_text_at(object, key);
    char *end;
    double value = strtod(text, &end);
    return end == text || *end || !isfinite(value) ? otherwise : value;
}

json_t *json_of_bytes(struct memory *memory, const char *bytes)
{
    struct buffer clean = {.memory = memory};
    escape_utf8(&clean, bytes, strlen(bytes));
    json_t *string = json_string(buffer_text(&clean));
    buffer_free(&clean);
    return string;
}

void json_absorb(json_t *object, json_t *more)
{
    json_object_update(object, more);
    json_decref(more);
}
