#include "analyse/engine/staging.h"

#include "analyse/capture/format.h"
#include "export/core/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

static int open_subfolder(int parent, const char *name, bool creates)
{
    if (creates && mkdirat(parent, name, 0777) != 0 && errno != EEXIST)
        return -1;
    return openat(parent, name, FOLDER_FLAGS | O_NOFOLLOW);
}

static bool folder_error(const char *path, struct error *error)
{
    struct stat status;
    int cause = errno;
    if (lstat(path, &status) == 0 && S_ISLNK(status.st_mode))
        return error_set(error, "cannot write to %s: it is a link; remove it, or choose another place with -o", path);
    errno = cause;
    return error_system(error, "cannot write to %s", path);
}

bool staging_check_way(struct memory *memory, const char *base, const char *relative, struct error *error)
{
    bool is_plain = true;
    for (size_t end = 0; base && is_plain && relative[end];) {
        end += 1 + strcspn(relative + end + 1, "/");
        char *path = memory_printf(memory, "%s/%.*s", base, (int)end, relative);
        struct stat status;
        is_plain = lstat(path, &status) != 0 || !S_ISLNK(status.st_mode) || folder_error(path, error);
        memory_free(memory, path);
    }
    return is_plain;
}

static void empty_hidden_folder(const struct staging *staging)
{
    struct listing listing;
    struct error error;
    list_folder(staging->memory, staging->path, &listing, &error);
    for (size_t i = 0; i < listing.count; i++)
        unlinkat(staging->folder, listing.names[i], 0);
    listing_free(staging->memory, &listing);
}

bool staging_open(struct staging *staging, struct memory *memory, const char *root, bool is_users, bool sync,
                  struct error *error)
{
    *staging = (struct staging){
        memory,
        root,
        path_join(memory, root, STAGING_FOLDER),
        -1,
        -1,
        sync,
        .guard = {memory, .base = is_users ? root : dirname(memory_printf(memory, "%s", root)), .sync = sync}};
    if (!make_folders(root, error))
        return false;
    staging->root_folder = open(root, FOLDER_FLAGS | (is_users ? 0 : O_NOFOLLOW));
    if (staging->root_folder < 0)
        return folder_error(root, error);
    /* Some cluster file systems have no locks; one run at a time is then up to the user. */
    while (flock(staging->root_folder, LOCK_EX) != 0 && errno == EINTR)
        continue;
    staging->folder = open_subfolder(staging->root_folder, STAGING_FOLDER, true);
    if (staging->folder < 0)
        return folder_error(errno == ENOTDIR || errno == ELOOP ? staging->path : root, error);
    empty_hidden_folder(staging);
    return true;
}

void staging_close(struct staging *staging)
{
    if (staging->folder >= 0) {
        empty_hidden_folder(staging);
        close(staging->folder);
        unlinkat(staging->root_folder, STAGING_FOLDER, AT_REMOVEDIR);
    }
    if (staging->root_folder >= 0)
        close(staging->root_folder);
    staging->folder = staging->root_folder = -1;
}

/* The suffix keeps tools that search for outputs from finding unfinished ones. */
const char *staging_path(const struct staging *staging, const char *name)
{
    return memory_printf(staging->memory, "%s/%s.part", staging->path, path_name(name));
}

/* The folder that the name lies in, which the caller closes. */
static int open_parent(const struct staging *staging, const char *name, bool creates)
{
    if (path_name(name) == name)
        return dup(staging->root_folder);
    char *folder = memory_printf(staging->memory, "%.*s", (int)strcspn(name, "/"), name);
    int parent = open_subfolder(staging->root_folder, folder, creates), cause = errno;
    memory_free(staging->memory, folder);
    errno = cause;
    return parent;
}

static bool sync_file(int folder, const char *name)
{
    int file = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    bool synced = file >= 0 && fsync(file) == 0;
    int cause = errno;
    if (file >= 0)
        close(file);
    errno = cause;
    return synced;
}

bool staging_clear(struct staging *staging, const char *name, struct expendable expendable, struct error *error)
{
    const char *path = path_join(staging->memory, staging->root, name);
    int parent = open_parent(staging, name, false);
    if (parent < 0)
        return errno == ENOENT || error_system(error, "cannot write %s", path);
    bool cleared = guard_clear(&staging->guard, parent, path_name(name), path, expendable, error);
    close(parent);
    return cleared;
}

bool staging_publish(struct staging *staging, const char *name, struct error *error)
{
    if (!staging_clear(staging, name, (struct expendable){0}, error))
        return false;
    const char *staged = path_name(staging_path(staging, name));
    int parent = open_parent(staging, name, true);
    bool published = parent >= 0 && (!staging->sync || sync_file(staging->folder, staged)) &&
                     renameat(staging->folder, staged, parent, path_name(name)) == 0 &&
                     (!staging->sync || fsync(parent) == 0);
    if (!published)
        error_system(error, "cannot write %s/%s", staging->root, name);
    if (parent >= 0)
        close(parent);
    return published;
}

bool staging_write(struct staging *staging, const char *name, const void *bytes, size_t length, struct content remade,
                   struct error *error)
{
    struct sink sink = {.path = staging_path(staging, name), .name = path_join(staging->memory, staging->root, name)};
    bool written = sink_create(&sink, error) && sink_write(&sink, bytes, length, error);
    return sink_close(&sink, written ? error : &(struct error){{0}}) && written &&
           staging_clear(staging, name, (struct expendable){content_hasher_result(&sink.written), remade}, error) &&
           staging_publish(staging, name, error);
}
