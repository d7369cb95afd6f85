#include "analyse/base/sqlite_files.h"

#include <limits.h>
#include <pthread.h>
#include <sqlite3.h>

static sqlite3_vfs *builtin, ours;

/* The built-in one sizes a buffer of its own by the limit of the VFS that it is given. */
static int open_file(sqlite3_vfs *vfs, const char *path, sqlite3_file *file, int flags, int *granted)
{
    (void)vfs;
    return builtin->xOpen(builtin, path, file, flags, granted);
}

/* The working directory never changes, so any path is as good as an absolute one. */
static int keep_path(sqlite3_vfs *vfs, const char *path, int room, char *out)
{
    (void)vfs;
    sqlite3_snprintf(room, out, "%s", path);
    return SQLITE_OK;
}

static void register_ours(void)
{
    builtin = sqlite3_vfs_find("unix-none");
    if (!builtin)
        return;
    ours = *builtin;
    ours.zName = "npuprof";
    ours.mxPathname = 2 * PATH_MAX;
    ours.xOpen = open_file;
    ours.xFullPathname = keep_path;
    sqlite3_vfs_register(&ours, 0);
}

const char *sqlite_file_system(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_ours);
    return "npuprof";
}
