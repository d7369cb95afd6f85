/* This host among several that write to one folder: its name, and its locks there. */
#ifndef COLLECT_COMMON_HOST_H
#define COLLECT_COMMON_HOST_H

#include <limits.h>

/*
 * Takes this host's lock for `purpose` among all who write to `directory`, or returns -1 when another process has it
 * (errno is EWOULDBLOCK) or the file cannot be opened. The kernel releases it when its holder dies. On a file system
 * without locks everyone gets it.
 */
int host_lock_take(const char *directory, const char *purpose);
void host_lock_release(int lock);

/* This host's name, with anything unfit for a file name replaced. */
void host_name(char name[HOST_NAME_MAX + 1]);

#endif
