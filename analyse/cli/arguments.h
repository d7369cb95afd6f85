/* Reads a command line against a table of options. Long options take --a b and --a=b, with - or _ between words. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "analyse/base/error.h"
#include "analyse/base/memory.h"

enum exit_status { EXIT_COMPLETE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2, EXIT_PARTIAL = 3, EXIT_SLOWER = 4 };

/* Exactly one of `value` and `flag` is set. */
struct option {
    const char *name; /* without the dashes; NULL ends the table */
    char letter;      /* 0 if it has no short form */
    const char **value;
    bool *flag;
};

struct operands {
    const char *items[4];
    size_t count;
};

/* Takes the words behind the program's name and the verb. At most `most` of them may be operands. */
bool parse_arguments(int count, char *const *words, const struct option *options, size_t most,
                     struct operands *operands, struct error *error);

/* Reads sizes such as 96M, 1.5G or 2GiB, in powers of 1024. */
bool parse_size(const char *text, size_t *bytes);

/* Prints the error and a pointer to --help, and returns EXIT_USAGE. `verb` may be "". */
int usage_error(struct memory *memory, const char *verb, const struct error *error);

#endif
