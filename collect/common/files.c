#include "collect/common/files.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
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

int64_t tree_size(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return 0;
    DIR *directory = S_ISDIR(status.st_mode) ? opendir(path) : NULL;
    if (!directory)
        return status.st_size;
    int64_t size = 0;
    char child[PATH_MAX];
    for (struct dirent *entry; (entry = readdir(directory));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
            path_join(child, path, entry->d_name))
            size += tree_size(child);
    closedir(directory);
    return size;
}

int host_lock_take(const char *directory, const char *purpose)
{
    char host[HOST_NAME_MAX + 1];
    char path[PATH_MAX];
    host_name(host);
    if (!fits(format_text(path, sizeof(path), "%s/.npucollect-%s-%s.lock", directory, host, purpose)))
        return -1;
    int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, FILE_MODE);
    if (lock < 0) /* another user's file */
        lock = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        close(lock);
        return -1;
    }
    return lock;
}

void host_lock_release(int lock)
{
    if (lock < 0)
        return;
    flock(lock, LOCK_UN); /* forked children share it, so closing is not enough */
    close(lock);
}

void host_name(char name[HOST_NAME_MAX + 1])
{
    if (gethostname(name, HOST_NAME_MAX + 1) != 0 || !name[0])
        memcpy(name, "localhost", sizeof("localhost"));
    for (char *letter = name; *letter; letter++)
        if (!isascii(*letter) || (!isalnum(*letter) && !strchr("-._", *letter)))
            *letter = '-';
}
