#include "analyse/base/text_span.h"

static int read_exponent(struct text_span *span)
{
    if (span_length(*span) < 2 || (*span->at | 0x20) != 'e')
        return 0;
    const char *at = span->at + 1;
    int sign = *at == '-' ? -1 : 1, exponent = 0;
    for (at += *at == '-' || *at == '+'; at < span->end && is_digit(*at) && exponent < 1000; span->at = ++at)
        exponent = 10 * exponent + (*at - '0');
    return sign * exponent;
}

bool span_fixed_point(struct text_span span, int decimals, uint64_t *value, bool *is_negative)
{
    *is_negative = span_starts_with(span, "-");
    span.at += *is_negative || span_starts_with(span, "+");
    uint128_t digits = 0;
    bool has_digit = false, has_point = false;
    for (; span.at < span.end && (is_digit(*span.at) || (*span.at == '.' && !has_point)); span.at++) {
        bool has_room = !(digits >> 100);
        if (*span.at == '.') {
            has_point = true;
            continue;
        }
        has_digit = true;
        digits = has_room ? digits * 10 + (unsigned)(*span.at - '0') : digits;
        decimals += !has_room - has_point;
    }
    decimals += read_exponent(&span);
    for (; decimals > 0 && digits && !(digits >> 64); decimals--)
        digits *= 10;
    for (; decimals < 0 && digits; decimals++)
        digits /= 10;
    *value = *is_negative ? -(uint64_t)digits : (uint64_t)digits;
    return has_digit && span.at == span.end && !(digits >> 64);
}
