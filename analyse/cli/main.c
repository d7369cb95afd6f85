#include "analyse/cli/arguments.h"
#include "analyse/cli/commands.h"

#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <unistd.h>

static void give_up(void *context, const char *cause)
{
    (void)context;
    fprintf(stderr, "npuanalyse: %s\n", cause);
    _exit(EXIT_FAILED);
}

int main(int count, char **words)
{
    /* A file size limit is then an error of write, with a message, like a full disk. */
    signal(SIGXFSZ, SIG_IGN);
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    struct memory *memory = memory_create(&(struct memory_settings){.exhausted = give_up});
    const struct command *command = COMMANDS;
    while (command->name && (count < 2 || !text_equal(words[1], command->name)))
        command++;
    int status = command->name ? command->run(memory, count - 2, words + 2) : run_analyse(memory, count - 1, words + 1);
    memory_destroy(memory);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("npuanalyse: cannot write to standard output");
        return EXIT_FAILED;
    }
    return status;
}
