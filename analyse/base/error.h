/* An error with its causes, outermost first. Functions that can fail return false and fill one in. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <linux/limits.h>
#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

struct error {
    char text[2 * PATH_MAX + 512]; /* two paths, and still the cause behind them */
};

/* All three return false, so that a caller can `return error_set(...)`. */
bool error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2);
/* As error_set, followed by what errno means. */
bool error_system(struct error *error, const char *format, ...) PRINTF_LIKE(2);
/* Puts a wider context before the cause that is already there. */
bool error_wrap(struct error *error, const char *format, ...) PRINTF_LIKE(2);

#endif
