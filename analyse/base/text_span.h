/* A stretch of text that is borrowed, and need not be terminated. */
#ifndef BASE_TEXT_SPAN_H
#define BASE_TEXT_SPAN_H

#include "analyse/base/number.h"

struct text_span {
    const char *at, *end;
};

static inline size_t span_length(struct text_span span)
{
    return (size_t)(span.end - span.at);
}

static inline struct text_span span_of(const char *text)
{
    return (struct text_span){text, text + strlen(text)};
}

static inline bool span_starts_with(struct text_span span, const char *prefix)
{
    return span_length(span) >= strlen(prefix) && memcmp(span.at, prefix, strlen(prefix)) == 0;
}

static inline bool span_ends_with(struct text_span span, const char *suffix)
{
    return span_length(span) >= strlen(suffix) && memcmp(span.end - strlen(suffix), suffix, strlen(suffix)) == 0;
}

static inline bool span_is(struct text_span span, const char *text)
{
    return span_length(span) == strlen(text) && span_starts_with(span, text);
}

/* NULL if it is not there. */
static inline const char *span_find(struct text_span span, const char *text)
{
    return memmem(span.at, span_length(span), text, strlen(text));
}

static inline bool is_blank(char letter)
{
    return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
}

static inline bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

static inline struct text_span span_trimmed(struct text_span span)
{
    while (span.at < span.end && is_blank(*span.at))
        span.at++;
    while (span.at < span.end && is_blank(span.end[-1]))
        span.end--;
    return span;
}

/*
 * Reads all of a decimal number, such as -12.5e3, times 10^`decimals`, exactly and cut to a whole number. Its
 * magnitude must be below 2^64; a negative one comes back in two's complement.
 */
bool span_fixed_point(struct text_span span, int decimals, uint64_t *value, bool *is_negative);

#endif
