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

static const uint64_t POWERS_OF_FIVE[] = {1,         5,          25,         125,         625,         3125,
                                          15625,     78125,      390625,     1953125,     9765625,     48828125,
                                          244140625, 1220703125, 6103515625, 30517578125, 152587890625};

/*
 * The decimal with the fewest digits that reads back as quarters / 2^bits, as a count of its last place (after
 * Giulietti's Schubfach). What reads back lies less than 2 quarters above it, and less than `below` under it.
 * `decimals` is such that this interval is 1 to 10 counts wide. So it holds at most one multiple of ten, which is then
 * the shortest, and otherwise one of the two counts beside the value. The products fit in 128 bits, so all is exact.
 *
 * The double nearest to 0.1 is 0.1 + 5.6e-18, and its interval is 1.4e-17 wide. In counts of 1e-17, that reaches from
 * 9999999999999999.86 to 10000000000000001.25. It holds 10000000000000000, which without its zeros is "0.1".
 */
static uint64_t shortest_count(uint64_t quarters, unsigned bits, unsigned below, unsigned decimals)
{
    uint128_t five = (uint128_t)POWERS_OF_FIVE[decimals / 2] * POWERS_OF_FIVE[decimals - decimals / 2];
    unsigned shift = bits - decimals;
    uint128_t scaled = quarters * five;
    uint64_t lowest = (uint64_t)((scaled - below * five) >> shift) + 1;
    uint64_t highest = (uint64_t)((scaled + 2 * five) >> shift);
    if (highest / 10 * 10 >= lowest)
        return highest / 10 * 10;
    uint64_t odd = (uint64_t)(scaled >> shift) & 1;
    uint64_t closest = (uint64_t)((scaled + ((uint128_t)1 << (shift - 1)) - 1 + odd) >> shift);
    return MAX(closest, lowest);
}

/* A count of 10^-16 that is not 0, without the zeros at its end. */
static char *put_sixteen_decimals(char *out, uint64_t count)
{
    uint64_t digits = eight_digits(count / 100000000), rest = count % 100000000;
    if (rest) {
        out = put_digits(out, digits, 8);
        digits = eight_digits(rest);
    }
    return put_digits(out, digits, 8 - (unsigned)__builtin_clzll(digits) / 8);
}

/* The same for more decimals, of which the last 16 or 17 are the count's. */
static char *put_many_decimals(char *out, uint64_t count, unsigned decimals)
{
    memset(out, '0', 16);
    out = put_unsigned(out + decimals - 15 - (count >= 1000000000000000) - (count >= 10000000000000000), count);
    while (out[-1] == '0')
        out--;
    return out;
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
    if (value != 0 && !(fabs(value) >= 1e-15 && fabs(value) < 0x1p52))
        return put_with_library(out, value);
    *out = '-';
    out += value < 0;
    value = fabs(value);
    char *start = out;
    int64_t whole = (int64_t)value;
    out = put_unsigned(out, (uint64_t)whole);
    *out++ = '.';
    *out = '0';
    if ((double)whole == value)
        return out + 1;

    uint64_t raw;
    memcpy(&raw, &value, sizeof raw);
    const uint64_t hidden_bit = 1ULL << 52;
    uint64_t mantissa = (raw & (hidden_bit - 1)) | hidden_bit;
    unsigned bits = 1075 - (unsigned)(raw >> 52);
    /* Below a power of two, doubles lie twice as close. The constants are log10(2) and log10(4/3), times 2^16. */
    bool is_power = mantissa == hidden_bit;
    unsigned decimals = ((bits * 19728 + (is_power ? 8188 : 0)) >> 16) + 1;
    /* Sizes in KB or MB mostly end within that many decimals, and are then their own shortest form. */
    if (bits - (unsigned)__builtin_ctzll(mantissa) <= MIN(decimals, 16) && whole)
        return put_sixteen_decimals(out, (uint64_t)(int64_t)((value - (double)whole) * 0x1p16) * POWERS_OF_FIVE[16]);
    uint64_t count = shortest_count(mantissa << 2, bits + 2, is_power ? 1 : 2, decimals);
    if (decimals > 16)
        return to_scientific(start, put_many_decimals(out, count, decimals));
    count -= (uint64_t)whole * (POWERS_OF_FIVE[decimals] << decimals);
    return put_sixteen_decimals(out, count * (POWERS_OF_FIVE[16 - decimals] << (16 - decimals)));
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
