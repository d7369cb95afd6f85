#include "analyse/engine/disk_space.h"

#include "analyse/engine/catalogue.h"

#include <sys/statvfs.h>

/* Output for each raw byte of a capture with everything recorded. */
#define TRACE_SHARE 1.8
#define DATABASE_SHARE 0.5
#define TABLES_SHARE 0.7
/* Other captures give as little as this part of the estimate. */
#define LEAST_PART 0.2

/* On the file system that the path lies on, or will. Negative if unknown. */
static double free_bytes(struct memory *memory, const char *path)
{
    char *existing = memory_printf(memory, "%s%s", *path == '/' ? "/" : "./", path);
    struct statvfs status;
    while (statvfs(existing, &status) != 0) {
        char *slash = strrchr(existing, '/');
        if (!slash)
            return -1;
        *slash = '\0';
    }
    return status.f_blocks ? (double)status.f_bavail * (double)status.f_frsize : -1;
}

static bool check_room(struct memory *memory, const char *folder, double needed, const char *purpose,
                       const char *option, const struct listener *listener, struct error *error)
{
    double room = free_bytes(memory, folder);
    if (room < 0 || room >= needed)
        return true;
    error_set(error,
              "%s: about %.1f MB are needed for %s, and %.1f MB are free; make room, or choose another place with %s",
              folder, needed / 1e6, purpose, room / 1e6, option);
    if (room < needed * LEAST_PART)
        return error_wrap(error, "not enough disk space");
    error_wrap(error, "warning: the disk may fill up");
    listener->message(listener->context, error->text);
    return true;
}

static double output_share(const struct run_options *options)
{
    if (options->only)
        return (list_holds(options->only, ',', "trace") ? TRACE_SHARE : 0) +
               (list_holds(options->only, ',', "db") ? DATABASE_SHARE : 0);
    return options->only_databases ? DATABASE_SHARE : TRACE_SHARE + DATABASE_SHARE + TABLES_SHARE;
}

bool check_disk_space(struct memory *memory, const struct run_options *options, const struct capture_runs *runs,
                      const struct listener *listener, struct error *error)
{
    double total = 0, largest = 0;
    for (const struct capture_run *run = runs->items; run < runs->items + runs->count; run++) {
        total += run->state == RUN_PENDING ? (double)run->raw_bytes : 0;
        largest = MAX(largest, run->state == RUN_PENDING ? (double)run->raw_bytes : 0);
    }
    const char *folder = options->output_folder ? options->output_folder : options->folder;
    return check_room(memory, folder, total * output_share(options), "the outputs", "-o", listener, error) &&
           check_room(memory, options->scratch, largest - (double)options->memory / 2, "scratch files", "--scratch",
                      listener, error);
}
