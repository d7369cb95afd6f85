/*
 * Reads a command line with getopt_long, against a table that says where each option goes. An option of several words
 * has a row with - between them, and one with _. Abbreviations are refused, so a typo never selects another option.
 */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "analyse/base/error.h"

#include <stddef.h>

#define MOST_REPEATS 32

/* Those of an option that may be given several times, in their order. */
struct repeated_values {
    const char *items[MOST_REPEATS];
    size_t count;
};

/* Exactly one of `value`, `values` and `flag` is set. */
struct option_row {
    const char *name; /* without the dashes; NULL ends the table */
    char letter;      /* 0 if it has no short form */
    const char **value;
    struct repeated_values *values;
    bool *flag;
};

struct operands {
    const char *items[4]; /* NULL behind the last */
    size_t count;
};

/* The first word is the name of the program or verb. At most `most` of the others may be operands. */
bool parse_arguments(int count, char *const *words, const struct option_row *rows, size_t most,
                     struct operands *operands, struct error *error);

#endif
