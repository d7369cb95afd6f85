#include "collect/supervisor/census.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collect/common/clock.h"
#include "collect/common/files.h"
#include "schemas/capture_format.h"

/* A file server's clock may be behind ours. */
#define CLOCK_SLACK_NS (600 * SECOND_NS)

static bool has_file(const char *folder, const char *name)
{
    char path[PATH_MAX];
    return path_join(path, folder, name) && access(path, F_OK) == 0;
}

static void count_folder(struct census *census, const struct session *session, const char *folder, int64_t since_ns)
{
    char path[PATH_MAX];
    struct stat status;
    if (!path_join(path, folder, CAPTURE_MANIFEST_FILE) || stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        timespec_ns(status.st_mtim) < since_ns - CLOCK_SLACK_NS)
        return;
    json_t *manifest = json_load_file(path, 0, NULL);
    const char *id = NULL;
    const char *kind = NULL;
    json_int_t start_ns = 0;
    if (json_unpack(manifest, "{s:s, s:s, s:I}", "session", &id, "kind", &kind, "start_ns", &start_ns) == 0 &&
        strcmp(id, session->id) == 0 && start_ns >= since_ns) {
        ++*(strcmp(kind, CAPTURE_KIND_HOST) == 0 ? &census->host_captures : &census->process_captures);
        census->with_operators += has_file(folder, CAPTURE_TORCH_FILE) || has_file(folder, "profiler_info.json") ||
                                  has_file(folder, "FRAMEWORK");
        census->bytes += tree_size(folder);
    }
    json_decref(manifest);
}

struct census census_take(const struct session *session, const char *directory, int64_t since_ns)
{
    struct census census = {0};
    char folder[PATH_MAX];
    DIR *entries = opendir(directory);
    for (struct dirent *entry; entries && (entry = readdir(entries));)
        if (entry->d_name[0] != '.' && path_join(folder, directory, entry->d_name))
            count_folder(&census, session, folder, since_ns);
    if (entries)
        closedir(entries);
    return census;
}
