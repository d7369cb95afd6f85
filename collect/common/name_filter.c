#include "collect/common/name_filter.h"

#include <string.h>

#include "collect/common/setting_value.h"

static bool list_admits(const char *list, const char *text, bool whole)
{
    const char *item = NULL;
    size_t length = 0;
    size_t text_length = strlen(text);
    bool empty = true;
    for (; list_next(&list, ';', &item, &length); empty = false)
        if ((!whole || length == text_length) && memmem(text, text_length, item, length))
            return true;
    return empty;
}

bool list_admits_name(const char *list, const char *name)
{
    return list_admits(list, name, true);
}

bool list_admits_substring(const char *list, const char *text)
{
    return list_admits(list, text, false);
}
