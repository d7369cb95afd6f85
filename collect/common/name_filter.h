/* Filters that users write as lists separated by ';'. An empty list admits everything. */
#ifndef COLLECT_COMMON_NAME_FILTER_H
#define COLLECT_COMMON_NAME_FILTER_H

#include <stdbool.h>

bool list_admits_name(const char *list, const char *name);
bool list_admits_substring(const char *list, const char *text);

#endif
