#include "analyse/base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

char *path_join(struct memory *memory, const char *folder, const char *name)
{
    bool needs_slash = *folder && *name && !ends_with(folder, "/");
    return memory_printf(memory, "%s%s%s", folder, needs_slash ? "/" : "", name);
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

uint64_t file_size(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
}

static int is_child(const struct dirent *entry)
{
    return !text_equal(entry->d_name, ".") && !text_equal(entry->d_name, "..");
}

/* Unlike alphasort, whatever the locale. */
static int compare_names(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

bool list_folder(struct memory *memory, const char *path, struct listing *listing, struct error *error)
{
    *listing = (struct listing){0};
    struct dirent **entries;
    int count = scandir(path, &entries, is_child, compare_names);
    if (count < 0)
        return error_system(error, "cannot read the folder %s", path);
    *listing = (struct listing){ALLOCATE(memory, char *, (size_t)count), (size_t)count};
    for (int i = 0; i < count; i++) {
        listing->names[i] = memory_printf(memory, "%s", entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return true;
}

bool list_searchable_folder(struct memory *memory, const char *path, struct listing *listing, struct error *error)
{
    return list_folder(memory, path, listing, error) &&
           (access(path, X_OK) == 0 || error_system(error, "cannot read the folder %s", path));
}

void listing_free(struct memory *memory, struct listing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        memory_free(memory, listing->names[i]);
    memory_free(memory, listing->names);
    *listing = (struct listing){0};
}

bool make_folders(const char *path, struct error *error)
{
    char partial[PATH_MAX];
    size_t length = strlen(path);
    if (length >= sizeof partial)
        return error_set(error, "cannot create the folder %s: the path is too long", path);
    if (is_folder(path))
        return true;
    for (size_t end = 1; end <= length; end++) {
        if (end < length && path[end] != '/')
            continue;
        memcpy(partial, path, end);
        partial[end] = '\0';
        if (mkdir(partial, 0777) == 0)
            continue;
        int cause = errno == EEXIST ? ENOTDIR : errno;
        if (!is_folder(partial)) {
            errno = cause;
            return error_system(error, "cannot create the folder %s", partial);
        }
    }
    return true;
}

int open_regular(const char *path, struct error *error)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    if (file < 0) {
        error_system(error, "cannot read %s", path);
    } else if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) {
        error_set(error, "cannot read %s: not a regular file", path);
        close(file);
        file = -1;
    }
    return file;
}

bool write_fully(int file, const void *bytes, size_t length)
{
    for (const char *next = bytes; length;) {
        ssize_t written = write(file, next, length);
        if (written < 0 && errno != EINTR)
            return false;
        if (written > 0) {
            next += written;
            length -= (size_t)written;
        }
    }
    return true;
}
