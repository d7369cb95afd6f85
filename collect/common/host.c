#include "collect/common/host.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "collect/common/files.h"
#include "collect/common/message.h"

int host_lock_take(const char *directory, const char *purpose)
{
    char host[HOST_NAME_MAX + 1];
    char path[PATH_MAX];
    host_name(host);
    if (!format_text(path, sizeof(path), "%s/.npucollect-%s-%s.lock", directory, host, purpose)) {
        errno = ENAMETOOLONG;
        return -1;
    }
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
