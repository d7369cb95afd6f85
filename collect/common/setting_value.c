#include "collect/common/setting_value.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char *parse_decimal(const char *text, double *number)
{
    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
    char *end = NULL;
    if (plain) {
        *number = strtod_l(text, &end, plain);
        freelocale(plain);
    }
    return end == text ? NULL : end;
}

static bool any_number(const json_t *value, double *number)
{
    if (json_is_number(value)) {
        *number = json_number_value(value);
        return true;
    }
    const char *rest = json_is_string(value) ? parse_decimal(json_string_value(value), number) : NULL;
    return rest && !rest[strspn(rest, " ")];
}

bool value_number(const json_t *value, double least, double most, double *number, struct failure *failure)
{
    double found = 0;
    if (!any_number(value, &found) || !(found >= least && found <= most))
        return FAIL(failure, "expected a number from %.10g to %.10g", least, most);
    *number = found;
    return true;
}

bool value_integer(const json_t *value, double least, double most, int64_t *integer, struct failure *failure)
{
    double found = 0;
    if (!value_number(value, least, most, &found, failure) || found != (double)(int64_t)found)
        return FAIL(failure, "expected a whole number from %.10g to %.10g", least, most);
    *integer = (int64_t)found;
    return true;
}

bool value_switch(const json_t *value, bool *on, struct failure *failure)
{
    static const struct choice words[] = {{"true", 1}, {"false", 0}, {"on", 1}, {"off", 0}, {NULL, 0}};
    int64_t found = json_is_true(value);
    if (!json_is_boolean(value) && !value_integer(value, 0, 1, &found, failure) &&
        !value_choice(value, words, &found, failure))
        return FAIL(failure, "expected 1, 0, true or false");
    *on = found;
    return true;
}

bool value_text(const json_t *value, char *text, size_t size, struct failure *failure)
{
    if (!json_is_string(value) || !format_text(text, size, "%s", json_string_value(value)))
        return FAIL(failure, "expected text of at most %zu bytes", size - 1);
    return true;
}

bool value_size(const json_t *value, int64_t *size, struct failure *failure)
{
    static const char units[] = "kmgt";
    double number = json_number_value(value);
    const char *rest = json_is_number(value) ? "" : NULL;
    if (json_is_string(value))
        rest = parse_decimal(json_string_value(value), &number);
    if (rest) {
        rest += strspn(rest, " ");
        const char *unit = *rest ? strchr(units, *rest | 0x20) : NULL;
        if (unit) {
            number *= (double)(INT64_C(1) << (10 * (unit - units + 1)));
            rest += 1 + (rest[1] == 'i');
        }
        rest += *rest == 'B' || *rest == 'b';
    }
    if (!rest || *rest || !(number >= 0 && number < 1e18))
        return FAIL(failure, "expected a size such as 500M or 2G");
    *size = (int64_t)number;
    return true;
}

bool list_next(const char **list, char separator, const char **item, size_t *length)
{
    const char *start = *list;
    while (*start == separator || *start == ' ' || *start == '\t')
        start++;
    const char *end = strchrnul(start, separator);
    *list = end;
    while (end > start && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    *item = start;
    *length = (size_t)(end - start);
    return end > start;
}

static bool expected_choice(const struct choice *choices, struct failure *failure)
{
    failure_set(failure, "expected one of %s", choices->name);
    for (const struct choice *choice = choices + 1; choice->name; choice++)
        if (choice_name(choices, choice->value) == choice->name)
            failure_set(failure, "%s, %s", failure->text, choice->name);
    return false;
}

static const struct choice *find_choice(const struct choice *choices, const char *name, size_t length)
{
    for (; choices->name; choices++)
        if (strncasecmp(choices->name, name, length) == 0 && !choices->name[length])
            return choices;
    return NULL;
}

bool value_choice(const json_t *value, const struct choice *choices, int64_t *chosen, struct failure *failure)
{
    const char *text = json_string_value(value);
    const char *name = NULL;
    size_t length = 0;
    const struct choice *choice =
        text && list_next(&text, '\n', &name, &length) ? find_choice(choices, name, length) : NULL;
    if (!choice)
        return expected_choice(choices, failure);
    *chosen = choice->value;
    return true;
}

bool value_choices(const json_t *value, const struct choice *choices, int64_t *chosen, struct failure *failure)
{
    const char *list = json_string_value(value);
    if (!list)
        return expected_choice(choices, failure);
    const char *item = NULL;
    size_t length = 0;
    for (*chosen = 0; list_next(&list, ',', &item, &length);) {
        const struct choice *choice = find_choice(choices, item, length);
        if (!choice)
            return expected_choice(choices, failure);
        *chosen |= choice->value;
    }
    return true;
}

const char *choice_name(const struct choice *choices, int64_t value)
{
    while (choices->name && choices->value != value)
        choices++;
    return choices->name;
}
