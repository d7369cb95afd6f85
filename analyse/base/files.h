/* Small file operations whose errors name the path. What they return is allocated from the given budget. */
#ifndef BASE_FILES_H
#define BASE_FILES_H

#include "analyse/base/buffer.h"
#include "analyse/base/error.h"

#include <jansson.h>
#include <sys/stat.h>

char *path_join(struct memory *memory, const char *folder, const char *name);
/* The part behind the last slash; points into `path`. */
const char *path_name(const char *path);
bool is_folder(const char *path);
bool is_file(const char *path);
/* 0 unless it is a regular file. */
uint64_t file_size(const char *path);

/* In ns. */
static inline int64_t modification_time(const struct stat *status)
{
    return (int64_t)((uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec);
}

/* A fraction of a second, never 0, by which a file's date can stand for a number without a change to its bytes. */
static inline long seal_of(uint64_t number)
{
    return 100 * (long)(1 + number % 9999999);
}

struct listing {
    char **names; /* sorted by their bytes, without . and .. */
    size_t count;
};

bool list_folder(struct memory *memory, const char *path, struct listing *listing, struct error *error);
/* Also fails if the folder gives its names, but no way to what they name. */
bool list_searchable_folder(struct memory *memory, const char *path, struct listing *listing, struct error *error);
void listing_free(struct memory *memory, struct listing *listing);
/* With its parents, as the umask allows. */
bool make_folders(const char *path, struct error *error);

/* Opens a regular file for reading; anything else, such as a FIFO, is an error. Returns -1 on failure. */
int open_regular(const char *path, struct error *error);
/* Appends its bytes to `out`. */
bool read_small_file(const char *path, struct buffer *out, struct error *error);
/* Appends a small text file to `out` as UTF-8, without a byte order mark. */
bool read_text_file(const char *path, struct buffer *out, struct error *error);
/* The caller owns the reference. NULL on failure. */
json_t *read_json_file(struct memory *memory, const char *path, struct error *error);
/* Sets errno on failure. */
bool write_fully(int file, const void *bytes, size_t length);

#endif
