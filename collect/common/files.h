/* File operations. Those that return false or -1 leave the cause in errno. Descriptors are closed on exec. */
#ifndef COLLECT_COMMON_FILES_H
#define COLLECT_COMMON_FILES_H

#include <dirent.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Whatever the umask, others get no right to write: MindStudio Insight skips what they could have changed. */
#define FOLDER_MODE 0775
#define FILE_MODE 0664

bool path_join(char path[PATH_MAX], const char *directory, const char *name);

/* `name` as it is when it is absolute, else below `base`; a NULL base is the working directory. */
bool path_absolute(char path[PATH_MAX], const char *base, const char *name);

bool make_directories(const char *path);

/* Reads at most size - 1 bytes, terminates them and returns their number. A FIFO does not block it. */
ssize_t read_small_file(const char *path, char *text, size_t size);

bool write_all(int fd, const void *bytes, size_t size);

/* Readers see the old content or the new, never a part. */
bool replace_file(const char *path, const char *text);

struct listing {
    struct dirent **entries; /* without . and .., and with numbers in their order */
    int count;               /* -1 if the folder cannot be read */
};

struct listing list_folder(const char *path);
/* Leaves errno as it is. */
void listing_free(struct listing *listing);

/* Bytes in the files at or below `path`. Links are not followed. */
int64_t tree_size(const char *path);

#endif
