/* A cell of a table on the terminal. */
#ifndef EXPORT_TERMINAL_FIGURES_H
#define EXPORT_TERMINAL_FIGURES_H

#include <jansson.h>
#include <stdio.h>

/* A member of an object, right-aligned; a dash if it is no number. */
static inline void print_figure(FILE *out, int width, int decimals, const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    if (json_is_number(value))
        fprintf(out, " %*.*f", width - 1, decimals, json_number_value(value));
    else
        fprintf(out, "%*s", width, "-");
}

#endif
