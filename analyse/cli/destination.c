#include "analyse/cli/destination.h"

#include "analyse/base/key_map.h"
#include "export/terminal/terminal.h"

#include <fcntl.h>
#include <libgen.h>
#include <time.h>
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

static long seal_for(const struct destination *destination, struct content content)
{
    return seal_of(hash_mix(content.content_hash, destination->origin));
}

static bool publish(struct destination *destination, struct error *error)
{
    const char *path = destination->sink.name;
    struct expendable expendable = {.fresh = sink_content(&destination->sink)};
    struct stat status;
    struct content earlier = content_of_file(path);
    if (stat(path, &status) == 0 && status.st_mtim.tv_nsec == seal_for(destination, earlier))
        expendable.remade = earlier;
    struct timespec now, date = {.tv_nsec = seal_for(destination, expendable.fresh)};
    clock_gettime(CLOCK_REALTIME, &now);
    date.tv_sec = now.tv_sec - (date.tv_nsec > now.tv_nsec);
    utimensat(AT_FDCWD, destination->sink.path, (struct timespec[]){now, date}, 0);
    return staging_clear(&destination->staging, path_name(path), expendable, error) &&
           staging_publish(&destination->staging, path_name(path), error);
}

bool destination_close(struct destination *destination, bool is_whole, struct error *error)
{
    bool written = sink_close(&destination->sink, is_whole ? error : &(struct error){{0}}) && is_whole;
    if (!destination->is_staged)
        return written;
    written = written && publish(destination, error);
    staging_close(&destination->staging);
    const struct guard *guard = &destination->staging.guard;
    if (guard->files)
        print_message(guard->memory, stderr,
                      memory_printf(guard->memory, "moved the earlier %s, which this run does not remake, to %s",
                                    destination->sink.name, guard->folder));
    return written;
}
