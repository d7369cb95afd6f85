#include "collect/common/staging.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collect/common/files.h"

#define LINK_NAME ".npucollect-staged"
#define REFUSED_BY_CANN "\b\t\n\v\f\r\x7f\"'\\%<>|&$;`"

static bool make_place(const char *parent, char place[PATH_MAX])
{
    return !strpbrk(parent, REFUSED_BY_CANN) && path_join(place, parent, ".npucollect-XXXXXX") && mkdtemp(place);
}

static bool make_place_above(char *path, char place[PATH_MAX])
{
    struct stat own;
    struct stat above;
    if (stat(path, &own) != 0)
        return false;
    for (path = dirname(path); path[1] && stat(path, &above) == 0 && above.st_dev == own.st_dev; path = dirname(path))
        if (make_place(path, place))
            return true;
    return false;
}

bool staging_begin(const char *folder, char place[PATH_MAX], struct failure *failure)
{
    char real[PATH_MAX];
    char link[PATH_MAX];
    if (!realpath(folder, real))
        return FAIL(failure, "cannot write in %s: %s", folder, strerror(errno));
    if (!strpbrk(real, REFUSED_BY_CANN))
        return format_text(place, PATH_MAX, "%s", real);
    if (!make_place_above(real, place) && !make_place("/tmp", place))
        return FAIL(failure, "CANN refuses the characters of %s, and /tmp cannot stand in: %s", folder,
                    strerror(errno));
    if (path_join(link, folder, LINK_NAME) && symlink(place, link) == 0)
        return true;
    failure_set(failure, "CANN refuses the characters of %s, and no link can be made there: %s", folder,
                strerror(errno));
    rmdir(place);
    return false;
}

static bool copy_file(const char *from, const char *to)
{
    int source = open(from, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    int target = source < 0 ? -1 : open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE);
    ssize_t sent = -1;
    while (target >= 0 && (sent = sendfile(target, source, NULL, 1 << 30)) > 0)
        continue;
    if (source >= 0)
        close(source);
    return target >= 0 && close(target) == 0 && sent == 0;
}

static bool move_entries(const char *from, const char *to)
{
    struct listing children = list_folder(from);
    bool moved = children.count >= 0;
    for (int i = 0; moved && i < children.count; i++) {
        const char *name = children.entries[i]->d_name;
        char source[PATH_MAX];
        char target[PATH_MAX];
        struct stat status;
        moved = path_join(source, from, name) && path_join(target, to, name) && lstat(source, &status) == 0;
        if (moved && rename(source, target) != 0)
            moved = S_ISDIR(status.st_mode) ? mkdir(target, FOLDER_MODE) == 0 && move_entries(source, target)
                                            : copy_file(source, target) && unlink(source) == 0;
    }
    listing_free(&children);
    return moved && rmdir(from) == 0;
}

static bool find_place(const char *folder, char link[PATH_MAX], char place[PATH_MAX])
{
    struct stat status;
    return path_join(link, folder, LINK_NAME) && lstat(link, &status) == 0 && status.st_uid == geteuid() &&
           realpath(link, place);
}

bool staging_end(const char *folder, struct failure *failure)
{
    char link[PATH_MAX];
    char place[PATH_MAX];
    if (!find_place(folder, link, place))
        return true;
    if (!move_entries(place, folder))
        return FAIL(failure, "cannot move CANN's data from %s to %s: %s", place, folder, strerror(errno));
    unlink(link);
    return true;
}

long long staging_size(const char *folder)
{
    char link[PATH_MAX];
    char place[PATH_MAX];
    return find_place(folder, link, place) ? tree_size(place) : 0;
}
