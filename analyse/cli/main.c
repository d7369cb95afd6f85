#include "analyse/base/files.h"
#include "analyse/cli/commands.h"
#include "analyse/cli/msprof_words.h"

#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <sys/stat.h>

static int dispatch(struct memory *memory, int count, char *const *words)
{
    /* No verb works without an operand, so a lone word that names a folder is that folder. */
    bool is_lone_folder = count == 2 && is_folder(words[1]);
    for (const struct command *command = COMMANDS; command->name && count > 1 && !is_lone_folder; command++)
        if (text_equal(words[1], command->name))
            return command->run(memory, count - 1, words + 1);
    return are_msprof_words(count, words) ? run_msprof_words(memory, count, words) : run_analyse(memory, count, words);
}

int main(int count, char **words)
{
    /* A file size limit is then an error of write, with a message, like a full disk. */
    signal(SIGXFSZ, SIG_IGN);
    /* MindStudio Insight and msprof-analyze refuse files that anyone may write. */
    umask(umask(0) | S_IWOTH);
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    note_json_request(count, words);
    struct memory *memory = memory_create(&(struct memory_settings){.exhausted = exit_exhausted});
    int status = dispatch(memory, count, words);
    memory_destroy(memory);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("npuanalyse: cannot write to standard output");
        return EXIT_FAILED;
    }
    return status;
}
