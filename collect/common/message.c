#include "collect/common/message.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void failure_set(struct failure *failure, const char *format, ...)
{
    /* The arguments may include the old reason. */
    struct failure next;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(next.text, sizeof(next.text), format, arguments);
    va_end(arguments);
    *failure = next;
}

void say(const char *format, ...)
{
    char line[4 * PATH_MAX] = "npucollect: ";
    size_t length = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof(line) - length, format, arguments);
    va_end(arguments);
    for (; line[length]; length++)
        if ((unsigned char)line[length] < ' ')
            line[length] = ' ';
    line[length++] = '\n';
    ssize_t written = write(STDERR_FILENO, line, length);
    (void)written; /* there is nowhere left to report to */
}

void append_item(char *list, size_t size, const char *item)
{
    size_t used = strlen(list);
    format_text(list + used, size - used, "%s%s", used ? ", " : "", item);
}

bool format_text(char *text, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return length >= 0 && (size_t)length < size;
}
