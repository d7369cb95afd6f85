#include "collect/common/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collect/common/message.h"

static bool fits(bool formatted)
{
    if (!formatted)
        errno = ENAMETOOLONG;
    return formatted;
}

bool path_join(char path[PATH_MAX], const char *directory, const char *name)
{
    return fits(format_text(path, PATH_MAX, "%s/%s", directory, name));
}

bool path_absolute(char path[PATH_MAX], const char *base, const char *name)
{
    char working[PATH_MAX];
    if (name[0] == '/')
        return fits(format_text(path, PATH_MAX, "%s", name));
    if (!base && !(base = getcwd(working, sizeof(working))))
        return false;
    return path_join(path, base, name);
}

bool make_directories(const char *path)
{
    char partial[PATH_MAX];
    if (!fits(format_text(partial, sizeof(partial), "%s/", path)))
        return false;
    for (char *slash = strchr(partial + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (access(partial, F_OK) != 0 && mkdir(partial, FOLDER_MODE) != 0 && errno != EEXIST)
            return false;
        *slash = '/';
    }
    return access(partial, W_OK | X_OK) == 0;
}

ssize_t read_small_file(const char *path, char *text, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return -1;
    size_t used = 0;
    ssize_t got = 0;
    while (used + 1 < size && (got = read(fd, text + used, size - 1 - used)) > 0)
        used += (size_t)got;
    int cause = errno;
    close(fd);
    errno = cause;
    text[used] = '\0';
    return got < 0 ? -1 : (ssize_t)used;
}

bool write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

bool replace_file(const char *path, const char *text)
{
    char temporary[PATH_MAX];
    if (!fits(format_text(temporary, sizeof(temporary), "%s.%d.tmp", path, (int)getpid())))
        return false;
    unlink(temporary);
    int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE);
    if (fd < 0)
        return false;
    bool written = write_all(fd, text, strlen(text)) && write_all(fd, "\n", 1);
    if (close(fd) == 0 && written && rename(temporary, path) == 0)
        return true;
    int cause = errno;
    unlink(temporary);
    errno = cause;
    return false;
}

static int is_child(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

struct listing list_folder(const char *path)
{
    struct listing listing = {0};
    listing.count = scandir(path, &listing.entries, is_child, versionsort);
    return listing;
}

void listing_free(struct listing *listing)
{
    int cause = errno;
    for (int i = 0; i < listing->count; i++)
        free(listing->entries[i]);
    free(listing->entries);
    errno = cause;
}

int64_t tree_size(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return 0;
    if (!S_ISDIR(status.st_mode))
        return status.st_size;
    struct listing children = list_folder(path);
    int64_t size = 0;
    char child[PATH_MAX];
    for (int i = 0; i < children.count; i++)
        if (path_join(child, path, children.entries[i]->d_name))
            size += tree_size(child);
    listing_free(&children);
    return size;
}
