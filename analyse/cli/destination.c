#include "analyse/cli/destination.h"

#include <fcntl.h>
#include <libgen.h>
#include <unistd.h>

bool is_standard_output(const char *path)
{
    return text_equal(path, "-") || text_equal(path, "/dev/stdout");
}

static bool is_stream(const char *path)
{
    return is_standard_output(path) || starts_with(path, "/dev/fd/") || text_equal(path, "/dev/null");
}

const char *destination_folder(struct memory *memory, const char *path)
{
    return is_stream(path) ? "." : dirname(memory_printf(memory, "%s", path));
}

bool destination_open(struct destination *destination, struct memory *memory, const char *path, struct error *error)
{
    *destination = (struct destination){.sink = {.path = path, .name = path}};
    struct sink *sink = &destination->sink;
    if (is_stream(path)) {
        sink->file = is_standard_output(path) ? dup(STDOUT_FILENO) : open(path, O_WRONLY | O_CLOEXEC);
        sink->created = sink->is_open = sink->file >= 0;
        return sink->is_open || error_system(error, "cannot write %s", path);
    }
    struct stat target;
    if (!*path_name(path) || (stat(path, &target) == 0 && !S_ISREG(target.st_mode)))
        return error_set(error, "cannot write %s: it is not a file", path);
    destination->is_staged = true;
    bool opened = staging_open(&destination->staging, memory, destination_folder(memory, path), true, false, error);
    sink->path = staging_path(&destination->staging, path);
    return opened;
}

bool destination_close(struct destination *destination, bool is_whole, struct error *error)
{
    bool written = sink_close(&destination->sink, is_whole ? error : &(struct error){{0}}) && is_whole;
    if (!destination->is_staged)
        return written;
    written = written && staging_publish(&destination->staging, path_name(destination->sink.name), error);
    staging_close(&destination->staging);
    return written;
}
