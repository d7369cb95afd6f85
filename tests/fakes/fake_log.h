/* What the fakes of vendor libraries share: a log of their calls, and faults that a test switches on. */
#ifndef TESTS_FAKES_FAKE_LOG_H
#define TESTS_FAKES_FAKE_LOG_H

#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The release that a fake of CANN stands for, times ten. */
#ifndef FAKE_CANN
#define FAKE_CANN 90
#endif

/* Appends "<pid> <text>" to $FAKE_LOG. A line that starts with VIOLATION fails the test. */
__attribute__((format(printf, 1, 2))) static inline void fake_log(const char *format, ...)
{
    const char *path = getenv("FAKE_LOG");
    int fd = path ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666) : -1;
    if (fd < 0)
        return;
    char text[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    dprintf(fd, "%d %s\n", (int)getpid(), text);
    close(fd);
}

/* Whether the space-separated $FAKE_FAULTS has this word. */
static inline bool fake_fault(const char *name)
{
    char padded[1024];
    char word[128];
    const char *faults = getenv("FAKE_FAULTS");
    snprintf(padded, sizeof(padded), " %s ", faults ? faults : "");
    snprintf(word, sizeof(word), " %s ", name);
    return strstr(padded, word) != NULL;
}

static inline _Noreturn void fake_hang(void)
{
    for (;;)
        sleep(1000);
}

#endif
