/*
 * Numbers as text, whatever the locale. Each function writes at `out`, returns the end of the number, adds no
 * terminator, and may scribble on up to NUMBER_ROOM bytes.
 */
#ifndef BASE_NUMBER_H
#define BASE_NUMBER_H

#include "analyse/base/common.h"

#define NUMBER_ROOM 48

/* The eight decimal digits of a value below 10^8, one per byte, the first in the lowest. */
static inline uint64_t eight_digits(uint64_t value)
{
    uint64_t fours = value / 10000 | value % 10000 << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007F0000007F;
    uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (twos * 103 >> 10) & 0x000F000F000F000F;
    return tens | (twos - tens * 10) << 8;
}

static inline char *put_digits(char *out, uint64_t digits, unsigned count)
{
    digits |= 0x3030303030303030;
    memcpy(out, &digits, sizeof digits);
    return out + count;
}

/* Without the zeros at their front, but at least the last. */
static inline char *put_significant_digits(char *out, uint64_t digits)
{
    unsigned zeros = (unsigned)__builtin_ctzll(digits | 1ULL << 56) / 8;
    return put_digits(out, digits >> 8 * zeros, 8 - zeros);
}

static inline char *put_below_1e8(char *out, uint64_t value)
{
    return put_significant_digits(out, eight_digits(value));
}

__attribute__((always_inline)) static inline char *put_unsigned(char *out, uint64_t value)
{
    if (value < 100000000)
        return put_below_1e8(out, value);
    uint64_t high = value / 100000000;
    if (high < 100000000)
        out = put_below_1e8(out, high);
    else
        out = put_digits(put_below_1e8(out, high / 100000000), eight_digits(high % 100000000), 8);
    return put_digits(out, eight_digits(value % 100000000), 8);
}

/* Writes the sign, if there is one, and leaves the magnitude. */
static inline char *put_sign(char *out, int64_t value, uint64_t *magnitude)
{
    *out = '-';
    *magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    return out + (value < 0);
}

static inline char *put_integer(char *out, int64_t value)
{
    uint64_t magnitude;
    out = put_sign(out, value, &magnitude);
    return put_unsigned(out, magnitude);
}

/* A count of thousandths with all three decimals: 1500 gives 1.500. */
static inline char *put_thousandths(char *out, int64_t value)
{
    uint64_t magnitude;
    out = put_sign(out, value, &magnitude);
    out = put_unsigned(out, magnitude / 1000);
    uint32_t rest = (uint32_t)(magnitude % 1000);
    uint32_t decimals = 0x3030302E | rest / 100 << 8 | rest / 10 % 10 << 16 | rest % 10 << 24;
    memcpy(out, &decimals, sizeof decimals);
    return out + sizeof decimals;
}

/* The same with as few decimals as it takes, but at least one: 1.5, 2.0. */
static inline char *put_short_thousandths(char *out, int64_t value)
{
    out = put_thousandths(out, value);
    return out - (out[-1] == '0') - ((out[-1] == '0') & (out[-2] == '0'));
}

/* The shortest text that reads back as the same double, spelled as Python does: 0.1, 2.0, 4e-05, 1e+16. */
char *put_double(char *out, double value);
/* With exactly 3 to 6 decimals. Values too large for that are written as put_double does. */
char *put_fixed(char *out, double value, unsigned decimals);
/* Rounded to three decimals, then as short as put_short_thousandths. */
char *put_rounded(char *out, double value);

double round_to(double value, unsigned decimals);

/* Reads a whole text as an unsigned decimal number. */
bool parse_unsigned(const char *text, size_t length, uint64_t *value);

#endif
