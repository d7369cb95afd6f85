#include "analyse/cli/exit_status.h"

#include "analyse/base/json.h"
#include "analyse/engine/unpacked.h"
#include "export/terminal/terminal.h"

#include <unistd.h>

#define FAILURE_SCHEMA 1

/* Taken from the words themselves, since wrong usage may come before the option. */
static bool prints_json;

void note_json_request(int count, char *const *words)
{
    for (int i = 1; i < count && !text_equal(words[i], "--"); i++)
        prints_json |= text_equal(words[i], "--json");
}

static void print_failure(struct memory *memory, const char *cause, enum exit_status status)
{
    cause = with_original_paths(memory, cause);
    print_message(memory, stderr, cause);
    if (!prints_json)
        return;
    json_t *answer = json_pack("{si ss so sb s[]}", "schema", FAILURE_SCHEMA, "status", "failed", "error",
                               json_of_bytes(memory, cause), "wrong_usage", status == EXIT_USAGE, "captures");
    json_dumpf(answer, stdout, JSON_INDENT(1));
    putchar('\n');
    json_decref(answer);
}

int failure(struct memory *memory, const char *cause)
{
    print_failure(memory, cause, EXIT_FAILED);
    return EXIT_FAILED;
}

int usage_error(struct memory *memory, const char *verb, const struct error *error)
{
    print_failure(memory, error->text, EXIT_USAGE);
    fprintf(stderr, "Try 'npuanalyse %s%s--help'.\n", verb, *verb ? " " : "");
    return EXIT_USAGE;
}

void exit_exhausted(void *context, const char *cause)
{
    (void)context;
    failure(memory_create(NULL), cause);
    fflush(stdout);
    _exit(EXIT_FAILED);
}
