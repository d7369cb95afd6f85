#include "collect/supervisor/census.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "collect/common/clock.h"
#include "collect/common/files.h"
#include "collect/common/staging.h"
#include "schemas/capture_format.h"

/* A file server's clock may be behind ours. */
#define CLOCK_SLACK_NS (600 * SECOND_NS)

static void count_folder(struct census *census, const struct session *session, const char *folder, int64_t since_ns)
{
    char path[PATH_MAX];
    struct stat status;
    if (!path_join(path, folder, CAPTURE_MANIFEST_FILE) || stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        timespec_ns(status.st_mtim) < since_ns - CLOCK_SLACK_NS)
        return;
    struct counted_capture capture = {.manifest = json_load_file(path, 0, NULL)};
    const char *id = NULL;
    const char *kind = NULL;
    json_int_t start_ns = 0;
    if (json_unpack(capture.manifest, "{s:s, s:s, s:I}", "session", &id, "kind", &kind, "start_ns", &start_ns) != 0 ||
        !(capture.folder = strdup(folder))) {
        json_decref(capture.manifest);
        return;
    }
    capture.of_host = strcmp(kind, CAPTURE_KIND_HOST) == 0;
    capture.of_session = strcmp(id, session->id) == 0 && start_ns >= since_ns;
    census->captures[census->count++] = capture;
    if (capture.of_session) {
        ++*(capture.of_host ? &census->host_captures : &census->process_captures);
        census->bytes += tree_size(folder) + staging_size(folder);
    }
}

struct census census_take(const struct session *session, const char *directory, int64_t since_ns)
{
    struct dirent **entries = NULL;
    int count = scandir(directory, &entries, NULL, alphasort);
    struct census census = {.captures = count > 0 ? calloc((size_t)count, sizeof(*census.captures)) : NULL};
    for (int i = 0; i < count; i++) {
        char folder[PATH_MAX];
        if (census.captures && entries[i]->d_name[0] != '.' && path_join(folder, directory, entries[i]->d_name))
            count_folder(&census, session, folder, since_ns);
        free(entries[i]);
    }
    free(entries);
    return census;
}

void census_free(struct census *census)
{
    for (size_t i = 0; i < census->count; i++) {
        free(census->captures[i].folder);
        json_decref(census->captures[i].manifest);
    }
    free(census->captures);
}
