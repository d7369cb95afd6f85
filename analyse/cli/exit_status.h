/* How npuanalyse ends. */
#ifndef CLI_EXIT_STATUS_H
#define CLI_EXIT_STATUS_H

#include "analyse/base/error.h"
#include "analyse/base/memory.h"

enum exit_status { EXIT_COMPLETE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2, EXIT_PARTIAL = 3, EXIT_SLOWER = 4 };

/* From here on, the three below also print {"status": "failed", "error"} if the words ask for --json. */
void note_json_request(int count, char *const *words);

/* Prints why the command ends without a result, and returns EXIT_FAILED. */
int failure(struct memory *memory, const char *cause);
/* Prints the error and a pointer to --help, and returns EXIT_USAGE. `verb` may be "". */
int usage_error(struct memory *memory, const char *verb, const struct error *error);
/* For a budget that has run out: prints the cause and ends the program. */
void exit_exhausted(void *context, const char *cause);

#endif
