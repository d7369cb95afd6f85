#include "analyse/input/perf/open.h"

#include "analyse/base/files.h"
#include "analyse/base/record.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define PERF_MAGIC "PERFILE2"
#define PIPE_HEADER_BYTES 16

/* Older releases of perf read its pipe format only from standard input. Returns the read end of its output. */
static int start_perf(struct perf_input *input, int file, bool is_pipe_format, struct error *error)
{
    const char *command[] = {
        input->program, "script", "--force", "--ns", "-F", "+pid", "-i", is_pipe_format ? "-" : input->path, NULL};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        error_system(error, "cannot run %s", input->program);
        return -1;
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, file, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    int cause = posix_spawnp(&input->perf, input->program, &actions, NULL, (char *const *)command, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (!cause)
        return ends[0];
    close(ends[0]);
    error_set(error, "%s needs perf to be read, and %s cannot be run: %s", input->path, input->program,
              strerror(cause));
    return -1;
}

bool perf_input_open(struct perf_input *input, struct memory *memory, const char *path, const char *program,
                     struct error *error)
{
    *input = (struct perf_input){.path = path, .program = program};
    int file = text_equal(path, "-") ? dup(STDIN_FILENO) : open_regular(path, error);
    if (file < 0)
        return text_equal(path, "-") && error_system(error, "cannot read standard input");
    uint8_t head[PIPE_HEADER_BYTES];
    if (pread(file, head, sizeof head, 0) == sizeof head && memcmp(head, PERF_MAGIC, strlen(PERF_MAGIC)) == 0) {
        int text = start_perf(input, file, record_u64((struct record){head, sizeof head}, 8) == sizeof head, error);
        close(file);
        if ((file = text) < 0)
            return false;
    }
    input->text = text_stream_open(memory, file);
    return true;
}

bool perf_input_close(struct perf_input *input, struct error *error)
{
    bool failed = input->text.failed;
    text_stream_close(&input->text);
    int status = 0;
    while (input->perf && waitpid(input->perf, &status, 0) < 0 && errno == EINTR)
        continue;
    if (status)
        return error_set(error, "%s script failed on %s", input->program, input->path);
    return !failed || error_set(error, "%s cannot be read to its end", input->path);
}
