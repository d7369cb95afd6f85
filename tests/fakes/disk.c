/*
 * Preloaded, it makes storage slow or small. Each write to a regular file takes $FAKE_WRITE_MS and adds a byte to the
 * file $FAKE_WRITE_COUNT; while the file $FAKE_HANG exists, none ends. Every file system has $FAKE_FREE_BYTES free.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

static unsigned long setting(const char *name)
{
    const char *text = getenv(name);
    return text ? strtoul(text, NULL, 10) : 0;
}

static void delay_write(void)
{
    const char *count = getenv("FAKE_WRITE_COUNT"), *hang = getenv("FAKE_HANG");
    int file = count ? open(count, O_WRONLY | O_CREAT | O_APPEND, 0666) : -1;
    if (file >= 0) {
        syscall(SYS_write, file, "w", 1);
        close(file);
    }
    usleep((useconds_t)setting("FAKE_WRITE_MS") * 1000);
    while (hang && access(hang, F_OK) == 0)
        usleep(10000);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved */

ssize_t write(int file, const void *bytes, size_t length)
{
    struct stat status;
    if (fstat(file, &status) == 0 && S_ISREG(status.st_mode))
        delay_write();
    return syscall(SYS_write, file, bytes, length);
}

int statvfs(const char *path, struct statvfs *status)
{
    *status = (struct statvfs){.f_frsize = 1, .f_blocks = 1UL << 40, .f_bavail = setting("FAKE_FREE_BYTES")};
    return access(path, F_OK);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
