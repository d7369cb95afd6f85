#include "analyse/cli/exit_status.h"

#include "export/terminal/terminal.h"

#include <unistd.h>

int usage_error(struct memory *memory, const char *verb, const struct error *error)
{
    print_message(memory, stderr, error->text);
    fprintf(stderr, "Try 'npuanalyse %s%s--help'.\n", verb, *verb ? " " : "");
    return EXIT_USAGE;
}

void exit_exhausted(void *context, const char *cause)
{
    (void)context;
    fprintf(stderr, "npuanalyse: %s\n", cause);
    _exit(EXIT_FAILED);
}
