#include "analyse/base/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const double POWERS_OF_TEN[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};

/* Below this, a count of the last decimal is exact in a double. */
#define LARGEST_EXACT 9e15

static char *put_with_library(char *out, double value)
{
    int length = 0;
    bool plain = fabs(value) >= 1e-4 && fabs(value) < 1e16;
    for (int digits = 0; digits < 17; digits++) {
        length = plain ? snprintf(out, NUMBER_ROOM, "%.1f", value) : snprintf(out, NUMBER_ROOM, "%.*e", digits, value);
        if (strtod(out, NULL) == value)
            break;
    }
    return out + length;
}

/*
 * Generates the decimals of fraction / 2^bits until no other double lies as near (Steele and White). `above` and
 * `below` are half the distances to the neighbouring doubles, in the same unit.
 *
 * The double nearest to 0.1 is 0.1 + 5.6e-18, and its neighbours lie 1.4e-17 away. Times ten, it gives the digit 1 and
 * leaves 5.6e-17. That is less than `below`, by then 6.9e-17, so "0.1" reads back as this double and the digits end.
 */
static char *put_shortest_fraction(char *out, uint128_t fraction, unsigned bits, uint128_t above, uint128_t below)
{
    const uint128_t one = (uint128_t)1 << bits;
    for (;;) {
        fraction *= 10;
        above *= 10;
        below *= 10;
        unsigned digit = (unsigned)(fraction >> bits);
        fraction &= one - 1;
        bool may_round_down = fraction < below, may_round_up = one - fraction < above;
        if (may_round_down || may_round_up) {
            bool nearer_up = 2 * fraction > one || (2 * fraction == one && digit % 2);
            *out++ = (char)('0' + digit + (may_round_up && (!may_round_down || nearer_up)));
            return out;
        }
        *out++ = (char)('0' + digit);
    }
}

/* Rewrites 0.00004 as 4e-05. */
static char *to_scientific(char *start, const char *end)
{
    const char *first = start + 2;
    while (*first == '0')
        first++;
    unsigned exponent = (unsigned)(first - start - 1);
    if (exponent <= 4)
        return (char *)end;
    size_t more = (size_t)(end - first - 1);
    *start++ = *first;
    if (more) {
        *start++ = '.';
        memmove(start, first + 1, more);
        start += more;
    }
    const char suffix[] = {'e', '-', (char)('0' + exponent / 10), (char)('0' + exponent % 10)};
    memcpy(start, suffix, sizeof suffix);
    return start + sizeof suffix;
}

char *put_double(char *out, double value)
{
    if (value == 0)
        return put_short_thousandths(out, 0);
    if (!(fabs(value) >= 1e-15 && fabs(value) < 0x1p52))
        return put_with_library(out, value);
    *out = '-';
    out += value < 0;

    uint64_t raw;
    memcpy(&raw, &value, sizeof raw);
    const uint64_t hidden_bit = 1ULL << 52;
    uint64_t mantissa = (raw & (hidden_bit - 1)) | hidden_bit;
    unsigned bits = 1075 - (unsigned)(raw >> 52 & 0x7FF) + 2;
    uint128_t scaled = (uint128_t)mantissa << 2;
    uint64_t whole = (uint64_t)(scaled >> bits);
    uint128_t fraction = scaled & (((uint128_t)1 << bits) - 1);

    char *start = out;
    out = put_unsigned(out, whole);
    *out++ = '.';
    out = put_shortest_fraction(out, fraction, bits, 2, mantissa == hidden_bit ? 1 : 2);
    return whole ? out : to_scientific(start, out);
}

static int64_t nearest(double value)
{
    return (int64_t)(value + copysign(0.5, value));
}

char *put_fixed(char *out, double value, unsigned decimals)
{
    double scaled = value * POWERS_OF_TEN[decimals];
    if (!(fabs(scaled) < LARGEST_EXACT))
        return put_double(out, value);
    uint64_t magnitude, unit = (uint64_t)POWERS_OF_TEN[decimals];
    out = put_sign(out, nearest(scaled), &magnitude);
    out = put_unsigned(out, magnitude / unit);
    *out++ = '.';
    return put_digits(out, eight_digits(magnitude % unit) >> 8 * (8 - decimals), decimals);
}

char *put_rounded(char *out, double value)
{
    double scaled = value * 1000;
    return fabs(scaled) < LARGEST_EXACT ? put_short_thousandths(out, nearest(scaled)) : put_double(out, value);
}

double round_to(double value, unsigned decimals)
{
    double scaled = value * POWERS_OF_TEN[decimals];
    return fabs(scaled) < LARGEST_EXACT ? (double)nearest(scaled) / POWERS_OF_TEN[decimals] : value;
}

bool parse_unsigned(const char *text, size_t length, uint64_t *value)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < length; i++) {
        unsigned digit = (unsigned)(text[i] - '0');
        if (digit > 9 || __builtin_mul_overflow(sum, 10, &sum) || __builtin_add_overflow(sum, digit, &sum))
            return false;
    }
    *value = sum;
    return length > 0;
}
