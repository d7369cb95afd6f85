/*
 * Preloaded into npuanalyse, it makes the Nth call of one kind go wrong. $FAULT is "<kind> <N> <effect>": the kind is
 * write, fsync, rename or allocate, and the effect is once, always (from then on) or kill (the whole process group).
 * Calls are counted in the first bytes of the file $FAULT_COUNTER, so that worker processes share the count.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LARGE (64 << 10)

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);

static const char *fault = "", *effect = "";
static unsigned long nth, *calls;

__attribute__((constructor)) static void read_fault(void)
{
    const char *text = getenv("FAULT"), *counter = getenv("FAULT_COUNTER");
    if (!text || !counter)
        return;
    char *rest;
    nth = strtoul(text + strcspn(text, " "), &rest, 10);
    effect = rest + 1;
    int file = open(counter, O_RDWR);
    calls = mmap(NULL, sizeof *calls, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    fault = text;
}

static bool fails(const char *kind, int cause)
{
    if (strncmp(fault, kind, strlen(kind)) != 0)
        return false;
    unsigned long call = __atomic_add_fetch(calls, 1, __ATOMIC_SEQ_CST);
    if (call < nth || (call > nth && strcmp(effect, "once") == 0))
        return false;
    if (strcmp(effect, "kill") == 0)
        kill(0, SIGKILL);
    errno = cause;
    return true;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved */

ssize_t write(int file, const void *bytes, size_t length)
{
    return file > STDERR_FILENO && fails("write", ENOSPC) ? -1 : syscall(SYS_write, file, bytes, length);
}

ssize_t pwrite(int file, const void *bytes, size_t length, off_t offset)
{
    return fails("write", ENOSPC) ? -1 : syscall(SYS_pwrite64, file, bytes, length, offset);
}

ssize_t pwrite64(int file, const void *bytes, size_t length, off64_t offset)
{
    return pwrite(file, bytes, length, offset);
}

int fsync(int file)
{
    return fails("fsync", EIO) ? -1 : (int)syscall(SYS_fsync, file);
}

int renameat(int from_folder, const char *from, int to_folder, const char *to)
{
    return fails("rename", EIO) ? -1 : (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, 0);
}

int rename(const char *from, const char *to)
{
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

void *mmap(void *address, size_t size, int access, int flags, int file, off_t offset)
{
    if (size >= LARGE && fails("allocate", ENOMEM))
        return MAP_FAILED;
    return (void *)syscall(SYS_mmap, address, size, access, flags, file, offset);
}

void *malloc(size_t size)
{
    return size >= LARGE && fails("allocate", ENOMEM) ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return count * size >= LARGE && fails("allocate", ENOMEM) ? NULL : __libc_calloc(count, size);
}

void *realloc(void *block, size_t size)
{
    return size >= LARGE && fails("allocate", ENOMEM) ? NULL : __libc_realloc(block, size);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
