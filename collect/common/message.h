/* Reasons for failure, and lines on stderr. The job's stdout is never written to. */
#ifndef COLLECT_COMMON_MESSAGE_H
#define COLLECT_COMMON_MESSAGE_H

#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

struct failure {
    char text[1024];
};

void failure_set(struct failure *failure, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Stores the reason and is false, for `return FAIL(...)`. */
#define FAIL(...) (failure_set(__VA_ARGS__), false)

/* One line in one write, so that the lines of several ranks do not mix. Control bytes become spaces. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Adds to a list that is parted by commas, as far as it fits. */
void append_item(char *list, size_t size, const char *item);

/* For "%d sample%s". */
#define PLURAL(count) ((count) == 1 ? "" : "s")

/* snprintf that is false when the text does not fit. */
bool format_text(char *text, size_t size, const char *format, ...) __attribute__((format(printf, 3, 4)));

#endif
