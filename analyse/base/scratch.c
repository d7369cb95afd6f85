#include "analyse/base/scratch.h"

#include "analyse/base/common.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define WATCH_INTERVAL_NS 250000
/* What busy threads can touch between two looks of the watcher. */
#define MOST_HEADROOM (512 * MIB)

struct region {
    struct region *next;
    void *address;
    size_t bytes;
    off_t offset;
};

struct scratch {
    const char *folder;
    int file, statm;
    size_t page, drop_above;
    pthread_t watcher;
    bool watched;
    pthread_mutex_t lock; /* for what follows */
    struct region *regions;
    off_t end;
    bool closing;
};

static size_t resident_bytes(const struct scratch *scratch)
{
    char text[128];
    ssize_t length = pread(scratch->statm, text, sizeof text - 1, 0);
    if (length <= 0)
        return 0;
    text[length] = '\0';
    const char *second = strchr(text, ' ');
    return second ? strtoull(second, NULL, 10) * scratch->page : 0;
}

static void *watch(void *argument)
{
    struct scratch *scratch = argument;
    for (bool closing = false; !closing;) {
        nanosleep(&(struct timespec){.tv_nsec = WATCH_INTERVAL_NS}, NULL);
        bool drop = resident_bytes(scratch) > scratch->drop_above;
        pthread_mutex_lock(&scratch->lock);
        for (struct region *region = scratch->regions; drop && region; region = region->next)
            madvise(region->address, region->bytes, MADV_DONTNEED);
        closing = scratch->closing;
        pthread_mutex_unlock(&scratch->lock);
    }
    return NULL;
}

static int open_unlinked(const char *folder)
{
    int file = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (file >= 0 || (errno != EOPNOTSUPP && errno != EISDIR))
        return file;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/npuanalyse-XXXXXX", folder);
    file = mkostemp(path, O_CLOEXEC);
    if (file >= 0)
        unlink(path);
    return file;
}

struct scratch *scratch_open(const char *folder, size_t resident_limit, struct error *error)
{
    folder = folder ? folder : "/var/tmp";
    struct scratch *scratch = malloc(sizeof *scratch);
    int file = scratch ? open_unlinked(folder) : -1;
    if (file < 0) {
        error_system(error, "cannot create a scratch file in %s", folder);
        free(scratch);
        return NULL;
    }
    *scratch = (struct scratch){.folder = folder,
                                .file = file,
                                .statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC),
                                .page = (size_t)sysconf(_SC_PAGESIZE),
                                .drop_above = resident_limit - MIN(resident_limit / 3, MOST_HEADROOM),
                                .lock = PTHREAD_MUTEX_INITIALIZER};
    if (resident_limit && scratch->statm >= 0) {
        pthread_attr_t small_stack;
        pthread_attr_init(&small_stack);
        pthread_attr_setstacksize(&small_stack, 256 * KIB);
        scratch->watched = pthread_create(&scratch->watcher, &small_stack, watch, scratch) == 0;
        pthread_attr_destroy(&small_stack);
    }
    return scratch;
}

void scratch_close(struct scratch *scratch)
{
    if (!scratch)
        return;
    pthread_mutex_lock(&scratch->lock);
    scratch->closing = true;
    pthread_mutex_unlock(&scratch->lock);
    if (scratch->watched)
        pthread_join(scratch->watcher, NULL);
    if (scratch->statm >= 0)
        close(scratch->statm);
    close(scratch->file);
    free(scratch);
}

void *scratch_map(struct scratch *scratch, size_t bytes, struct error *error)
{
    bytes = (bytes + scratch->page - 1) / scratch->page * scratch->page;
    pthread_mutex_lock(&scratch->lock);
    off_t offset = scratch->end;
    scratch->end += (off_t)bytes;
    pthread_mutex_unlock(&scratch->lock);

    struct region *region = malloc(sizeof *region);
    errno = region ? posix_fallocate(scratch->file, offset, (off_t)bytes) : ENOMEM;
    void *address = MAP_FAILED;
    if (region && !errno)
        address = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, scratch->file, offset);
    if (address == MAP_FAILED) {
        error_system(error, "scratch file in %s", scratch->folder);
        free(region);
        return NULL;
    }
    pthread_mutex_lock(&scratch->lock);
    *region = (struct region){scratch->regions, address, bytes, offset};
    scratch->regions = region;
    pthread_mutex_unlock(&scratch->lock);
    return address;
}

void scratch_unmap(struct scratch *scratch, void *address)
{
    pthread_mutex_lock(&scratch->lock);
    struct region **link = &scratch->regions;
    while ((*link)->address != address)
        link = &(*link)->next;
    struct region *region = *link;
    *link = region->next;
    pthread_mutex_unlock(&scratch->lock);
    munmap(region->address, region->bytes);
    fallocate(scratch->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, region->offset, (off_t)region->bytes);
    free(region);
}
